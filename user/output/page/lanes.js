// SPDX-License-Identifier: GPL-2.0
// One lane of the timeline: the load of some threads over the visible stretch of time.
/* global element, waitLength */
/* exported shape, Bins, Lane */

const BINS = 300;
// A lane with no more than this many samples in view draws each of them.
const MAX_MARKS = 250;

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

	addSlice(load, event, task, node, i) {
		const { tree } = event, { left, right, width, single } = this.bins, time = tree.time[i];
		const start = tree.spread[i] ? time - waitLength(tree, i) : time;
		const end = tree.spread[i] ? time : time + (event.is_span && single ? waitLength(tree, i) : 1);

		if (end <= left || start >= right)
			return;
		if (single && this.marks.length <= MAX_MARKS)
			this.marks.push({ event, task, node, slice: i, start, end });
		if (!tree.spread[i]) {
			const weight = tree.samples[i] * event.sample_time || tree.period[i];

			if (start >= left)
				load[Math.floor((start - left) / width)] += weight;
			return;
		}
		for (let bin = Math.max(Math.floor((start - left) / width), 0), edge = left + bin * width;
			edge < Math.min(end, right); bin++, edge += width)
			load[bin] += tree.samples[i] * (Math.min(end, edge + width) - Math.max(start, edge));
	}

	get showsMarks() {
		return this.bins.single && this.marks.length <= MAX_MARKS;
	}

	drawMarks() {
		const { bins } = this, least = bins.span / 500;

		return this.events.map((event) => {
			const boxes = this.marks.filter((mark) => mark.event === event).map(({ start, end }) => {
				const x = Math.max(bins.x(start), 0);

				return `M${x} 0.1H${Math.max(Math.min(bins.x(end), bins.span), x + least)}V1H${x}z`;
			});

			return shape('path', { class: `load single ${event.state || ''}`, d: boxes.join('') });
		}).reverse();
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
			...(this.showsMarks ? this.drawMarks() : this.drawLoads(peak)),
			...overlay,
			shape('path', { class: 'veil' }));
		this.element = element('div', { className: 'lane' }, button, this.picture);
		return this.element;
	}

	// The single sample nearest to `position`, if one lies within `reach`.
	markAt(position, reach) {
		const distance = ({ start, end }) => Math.max(start - position, position - end, 0);

		return (this.showsMarks ? this.marks : []).filter((mark) => distance(mark) <= reach)
			.sort((a, b) => distance(a) - distance(b) || a.end - a.start - (b.end - b.start))[0];
	}
}
