// SPDX-License-Identifier: GPL-2.0
// A lane for each event, with its gaps, and one for each thread. Dragging selects a range.
/* global byId, element, formatCount, formatTime */
/* exported Timeline */

const PAGE_OF_THREADS = 20;
const NO_TID = 2 ** 32 - 1;

function shape(tag, attributes, ...children) {
	const made = document.createElementNS('http://www.w3.org/2000/svg', tag);

	Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, value));
	made.append(...children);
	return made;
}

class Timeline {
	constructor(facts, onSelect, onEvent) {
		this.facts = facts;
		this.onSelect = onSelect;
		this.onEvent = onEvent;
		this.selection = { from: 0, to: facts.slots, tasks: new Set() };
		this.limit = PAGE_OF_THREADS;

		const from = byId('from'), to = byId('to');
		const ticks = [0, 1, 2, 3, 4].map((i) => element('span', {}, formatTime(facts.duration * i / 4)));

		byId('axis').append(element('span'), element('div', {}, ...ticks));
		from.max = facts.slots - 1;
		to.max = facts.slots;
		from.oninput = () => this.setRange(+from.value, Math.max(+to.value, +from.value + 1));
		to.oninput = () => this.setRange(Math.min(+from.value, to.value - 1), +to.value);
		from.onchange = to.onchange = onSelect;
		byId('everything').onclick = () => {
			this.selection.tasks.clear();
			this.setRange(0, facts.slots);
			onSelect();
		};
		byId('more-threads').onclick = () => {
			this.limit += 10 * PAGE_OF_THREADS;
			this.drawThreads();
		};
		byId('timeline').onpointerdown = (event) => this.drag(event);
		this.drawEvents();
	}

	// By slot, for the nodes from `first` up to `end`.
	load(tree, perSlice, first, end) {
		const load = new Float64Array(this.facts.slots);

		for (let i = tree.firstSlice[first]; i < tree.firstSlice[end]; i++)
			load[tree.slot[i]] += perSlice[i];
		return load;
	}

	lane(label, onclick, load, peak, marks) {
		const { slots } = this.facts;
		const steps = Array.from(load, (value) => `V${value ? 0.9 - 0.8 * value / peak : 1}h1`);

		return element('div', { className: 'lane' },
			element('button', { onclick, title: label }, label),
			shape('svg', { viewBox: `0 0 ${slots} 1`, preserveAspectRatio: 'none' },
				shape('path', { class: 'load', d: `M0 1${steps.join('')}V1z` }),
				...marks,
				shape('path', { class: 'veil' })));
	}

	slotAt(time) {
		const { first_time: start, duration, slots } = this.facts;

		return Math.max(0, Math.min(Math.floor((time - start) / (duration || 1) * slots), slots - 1));
	}

	// Gaps that touch are drawn as one, so that there are never more marks than slots.
	gapMarks({ gaps }) {
		const spans = gaps.filter((gap) => gap.last_time).map((gap) => ({
			from: this.slotAt(gap.first_time),
			to: this.slotAt(gap.last_time) + 1,
			count: gap.count,
		})).sort((a, b) => a.from - b.from);
		const merged = [];

		for (const span of spans) {
			const last = merged[merged.length - 1];

			if (last && span.from <= last.to)
				Object.assign(last, { to: Math.max(last.to, span.to), count: last.count + span.count });
			else
				merged.push(span);
		}
		return merged.map(({ from, to, count }) =>
			shape('rect', { class: 'gap', x: from, width: Math.max(to - from, 1), height: 1 },
				shape('title', {}, `${formatCount(count)} records lost`)));
	}

	drawEvents() {
		this.eventLanes = new Map();
		for (const event of this.facts.events.filter(({ samples, lost }) => samples || lost)) {
			const load = this.load(event.tree, event.tree.samples, 0, event.tree.size);

			this.eventLanes.set(event, this.lane(event.name, () => this.onEvent(event), load,
				Math.max(...load), this.gapMarks(event)));
		}
		byId('event-lanes').append(...this.eventLanes.values());
	}

	show(shown) {
		const { tree } = shown;
		const weight = ({ node }) => tree.period
			.subarray(tree.firstSlice[node], tree.firstSlice[tree.end[node]])
			.reduce((sum, period) => sum + period, 0);

		this.tree = tree;
		this.threads = tree.roots.map((root) => ({ ...root, weight: weight(root) }))
			.sort((a, b) => b.weight - a.weight);
		this.selection.tasks.clear();
		this.eventLanes.forEach((lane, event) =>
			lane.firstChild.setAttribute('aria-pressed', event === shown));
		this.drawThreads();
	}

	drawThreads() {
		const { tree, facts } = this, shown = this.threads.slice(0, this.limit);
		const loads = shown.map(({ node }) => this.load(tree, tree.period, node, tree.end[node]));
		const peak = Math.max(...loads.map((load) => Math.max(...load)));

		this.threadLanes = new Map(shown.map(({ task }, i) => {
			const [fn, tid, host] = facts.tasks[task];
			const label = [facts.recordings.length > 1 && host, facts.functions[fn].name,
				tid !== NO_TID && String(tid)].filter(Boolean).join(' ');

			return [task, this.lane(label, () => this.toggle(task), loads[i], peak, [])];
		}));
		byId('thread-lanes').replaceChildren(...this.threadLanes.values());
		byId('more-threads').hidden = shown.length === this.threads.length;
		byId('more-threads').textContent =
			`${formatCount(this.threads.length - shown.length)} more threads`;
		this.drawSelection();
	}

	toggle(task) {
		if (!this.selection.tasks.delete(task))
			this.selection.tasks.add(task);
		this.drawSelection();
		this.onSelect();
	}

	setRange(from, to) {
		Object.assign(this.selection, { from, to });
		this.drawSelection();
	}

	drawSelection() {
		const { from, to, tasks } = this.selection, { slots } = this.facts;

		for (const veil of byId('timeline').querySelectorAll('.veil'))
			veil.setAttribute('d', `M0 0H${from}V1H0zM${to} 0H${slots}V1H${to}z`);
		this.threadLanes.forEach((lane, task) => {
			lane.classList.toggle('off', tasks.size > 0 && !tasks.has(task));
			lane.firstChild.setAttribute('aria-pressed', tasks.has(task));
		});
		for (const [id, slot] of [['from', from], ['to', to]]) {
			byId(id).value = slot;
			byId(id).setAttribute('aria-valuetext', this.timeOf(slot));
		}
		byId('everything').disabled = to - from === slots && !tasks.size;
	}

	timeOf(slot) {
		return formatTime(this.facts.duration * slot / this.facts.slots);
	}

	describe(samples) {
		const { from, to } = this.selection;

		byId('selection').textContent = `${formatCount(samples)} samples` +
			(byId('everything').disabled ? ' · drag to select a range, or pick threads by name' :
				` from ${this.timeOf(from)} to ${this.timeOf(to)}`);
	}

	// A click with no movement selects all the time again.
	drag(down) {
		const track = down.target.closest('svg'), { slots } = this.facts;

		if (!track || down.button)
			return;

		const { left, width } = track.getBoundingClientRect();
		const slotOf = ({ clientX }) =>
			Math.max(0, Math.min(Math.floor((clientX - left) / width * slots), slots - 1));

		track.setPointerCapture(down.pointerId);
		this.setRange(0, slots);
		track.onpointermove = (move) => {
			const ends = [slotOf(down), slotOf(move)];

			if (Math.abs(move.clientX - down.clientX) > 2)
				this.setRange(Math.min(...ends), Math.max(...ends) + 1);
		};
		track.onpointerup = track.onpointercancel = () => {
			track.onpointermove = track.onpointerup = track.onpointercancel = null;
			this.onSelect();
		};
	}
}
