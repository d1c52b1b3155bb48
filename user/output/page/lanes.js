// SPDX-License-Identifier: GPL-2.0
// One lane of the timeline: the load of some threads over the time that is in view.
/* global element, clamp, sliceLength */
/* exported shape, Bins, Lane */

const BINS = 300;
// A lane with no more than this many samples in view draws each of them.
const MAX_MARKS = 250;
// Spans that overlap, as nested calls do, are drawn in rows. Deeper ones share the last row.
const MAX_ROWS = 16;
const ROW_PIXELS = 9;
const LEAST_LANE_PIXELS = 20;

function shape(tag, attributes, ...children) {
	const made = document.createElementNS('http://www.w3.org/2000/svg', tag);

	Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, value));
	made.append(...children);
	return made;
}

// The view, cut into bins of whole slots so that none holds more slots than its neighbour.
class Bins {
	constructor({ quantum }, left, right) {
		Object.assign(this, { left, right, single: quantum === 1 });
		this.width = Math.ceil((right - left) / BINS / quantum) * quantum || 1;
		this.count = Math.ceil((right - left) / this.width);
		this.span = (right - left) / this.width || 1;
	}

	// In the units of a lane's picture, which are bins.
	x(position) {
		return (position - this.left) / this.width;
	}
}

class Lane {
	// `events` are stacked from the bottom. `tasks` are the lane's threads, or null for all.
	constructor(events, tasks, bins) {
		Object.assign(this, { events, tasks, bins });
		this.marks = [];
		this.loads = events.map((event) => this.load(event));
		this.showsAll = bins.single && this.marks.length <= MAX_MARKS;
		this.marks = this.showsAll ? this.withOpenSpans(this.marks) : this.worstMarks();
		this.rows = this.showsAll ? this.arrangeMarks() : 1;
		this.peak = Math.max(0, ...Array.from({ length: bins.count },
			(_, bin) => this.loads.reduce((sum, load) => sum + load[bin], 0)));
	}

	load(event) {
		const { tree } = event, load = new Float64Array(this.bins.count);

		for (const task of this.tasks || tree.roots.keys()) {
			const root = tree.roots.get(task);

			for (let node = root; node < tree.end[root]; node++) {
				for (let i = tree.firstSlice[node]; i < tree.firstSlice[node + 1]; i++)
					this.addSlice(load, event, task, node, i);
			}
		}
		return load;
	}

	// The spans of one slice are drawn from the start of its slot, with their mean length.
	addSlice(load, event, task, node, i) {
		const { tree } = event, { left, right, width, single } = this.bins, time = tree.time[i];
		const length = tree.spread[i] || (event.is_span && !event.weighs_value) ? sliceLength(tree, i) : 0;
		const start = tree.spread[i] ? time - length : time, end = start + Math.max(length, 1);

		if (end <= left || start >= right)
			return;
		if (single && this.marks.length <= MAX_MARKS)
			this.marks.push({ event, task, node, time, start, end });
		if (!length) {
			load[Math.floor((start - left) / width)] +=
				tree.samples[i] * event.sample_time || tree.period[i] || tree.samples[i];
			return;
		}
		for (let bin = Math.max(Math.floor((start - left) / width), 0), edge = left + bin * width;
			edge < Math.min(end, right); bin++, edge += width)
			load[bin] += tree.samples[i] * (Math.min(end, edge + width) - Math.max(start, edge));
	}

	// Where there are too many spans to draw each, the worst are still drawn and can be pointed at.
	worstMarks() {
		const { left, right } = this.bins;

		return this.events.flatMap(({ is_span: isSpan, value }) => (isSpan && value ? value.worst : []))
			.filter(({ task, start, end }) =>
				end > left && start < right && (!this.tasks || this.tasks.includes(task)))
			.map((record) => ({ ...record, record }));
	}

	// The spans that never ended are samples only under --open. Otherwise they are worst cases.
	withOpenSpans(marks) {
		const open = this.worstMarks().filter((mark) => mark.open);
		const same = (a, b) => a.start === b.start && a.task === b.task;

		return [...marks.filter((mark) => !open.some((each) => same(each, mark))), ...open];
	}

	// Gives each span the first row that is free when it begins, and returns the number of rows.
	arrangeMarks() {
		const ends = [];

		this.marks.sort((a, b) => a.start - b.start || b.end - a.end);
		for (const mark of this.marks) {
			const free = mark.event.is_span && this.tasks ? ends.findIndex((end) => end <= mark.start) : 0;

			mark.row = Math.min(free < 0 ? ends.length : free, MAX_ROWS - 1);
			ends[mark.row] = Math.max(ends[mark.row] || 0, mark.end);
		}
		return ends.length || 1;
	}

	// A wide mark leaves a hairline before the next. An outline would paint over narrow neighbours.
	markPath({ start, end, row = 0 }, top, height) {
		const { bins } = this, least = bins.span / 500, x = clamp(bins.x(start), 0, bins.span - least);
		const width = Math.min(bins.x(end), bins.span) - x, y = top + row * height;

		return `M${x} ${y}h${width > 4 * least ? width - least / 2 : Math.max(width, least)}` +
			`V${y + 0.9 * height}H${x}z`;
	}

	drawMarks(kind, top, height) {
		const path = (marks, more) => shape('path', { class: `load ${kind} ${more}`,
			d: marks.map((mark) => this.markPath(mark, top, height)).join('') });
		const open = this.marks.filter((mark) => mark.open);

		return [
			...(open.length ? [path(open, 'open')] : []),
			...this.events.map((event) =>
				path(this.marks.filter((mark) => mark.event === event && !mark.open), event.state || ''))
				.reverse(),
		];
	}

	// Later events are drawn first and taller, so that the earlier ones cover their lower part.
	drawLoads(peak) {
		const sums = new Float64Array(this.bins.count);

		return this.events.map((event, i) => {
			const steps = Array.from(this.loads[i], (value, bin) => {
				sums[bin] += value;
				return `V${sums[bin] ? (0.92 - 0.84 * sums[bin] / peak).toFixed(3) : 1}h1`;
			});

			return shape('path', { class: `load ${event.state || ''}`, d: `M0 1${steps.join('')}V1z` });
		}).reverse();
	}

	// `overlay` is further shapes. The button is the lane's name, with `figure` at its right.
	draw({ label, figure, key, onclick }, peak, overlay) {
		const button = element('button', { onclick, title: label },
			element('span', { className: 'label' }, label),
			element('span', { className: 'quiet' }, figure));

		button.dataset.key = key;
		this.picture = shape('svg', { viewBox: `0 0 ${this.bins.span} 1`, preserveAspectRatio: 'none' },
			...(this.showsAll ? this.drawMarks('single', 0.1 / this.rows, 1 / this.rows) :
				[...this.drawLoads(peak), ...(this.marks.length ? this.drawMarks('worst', 0, 0.3) : [])]),
			...overlay,
			shape('path', { class: 'veil' }));
		this.picture.style.height = `${Math.max(this.rows * ROW_PIXELS, LEAST_LANE_PIXELS)}px`;
		this.element = element('div', { className: 'lane' }, button, this.picture);
		return this.element;
	}

	// The mark nearest to `position` and within `reach`, in the row at `down` of the lane's height.
	markAt(position, reach, down) {
		const distance = ({ start, end }) => Math.max(start - position, position - end, 0);
		const wanted = clamp(Math.floor(down * this.rows), 0, this.rows - 1);

		return this.marks.filter((mark) => distance(mark) <= reach && (mark.row || 0) === wanted)
			.sort((a, b) => distance(a) - distance(b) || a.end - a.start - (b.end - b.start))[0];
	}
}
