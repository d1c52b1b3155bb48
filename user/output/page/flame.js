// SPDX-License-Identifier: GPL-2.0
// The flame graph, with its root at the top. A box's callees that are too narrow to see are drawn
// as one striped frame, so that the bare part of a box is always its own time.
/* global byId, element, formatShare, plural, sumOf, showTip, hideTip, Inputs */
/* exported Flame */

const ROW_HEIGHT = 19;
const TRUNK_SHARE = 0.75;
const SHORT_TRUNK = 10;
const LEAST_WIDTH = 2;
const LEAST_LABELLED_WIDTH = 24;

class Flame {
	constructor(address, search) {
		Object.assign(this, { address, search, view: byId('flame') });
		this.boxOf = new Map();
		this.frameOf = new Map();
		this.drawn = new Inputs();

		// The first click has moved the frames, so the second of a double click is on another.
		this.view.onclick = ({ target, detail }) =>
			detail > 1 || !this.boxOf.has(target) || this.zoom(this.boxOf.get(target));
		this.view.onmousemove = (event) => this.hover(event);
		this.view.onmouseleave = (event) => this.hover(event);
		this.view.onkeydown = (event) => this.press(event);
		byId('unzoom').onclick = () => address.go({ zoom: [] });
		byId('invert').onclick = () => address.go({ invert: !address.state.invert, zoom: [] });
		window.addEventListener('resize', () => this.draw());
	}

	show(profile, zoomed) {
		const moved = zoomed !== this.zoomed;

		if (!this.drawn.changed(zoomed, this.search.matches))
			return;
		Object.assign(this, { profile, zoomed });
		if (moved)
			this.current = zoomed;
		byId('invert').setAttribute('aria-pressed', profile.inverted);
		byId('unzoom').disabled = !zoomed.parent;
		this.draw();
		if (moved)
			this.scrollTo(zoomed.parent ? zoomed : this.endOfTrunk());
	}

	// A runtime's start-up can be a screenful of frames that nearly every sample shares.
	endOfTrunk() {
		let box = this.zoomed;

		for (let next = box; next && next.weight > TRUNK_SHARE * this.zoomed.weight;
			next = this.profile.children(box)[0])
			box = next;
		return box;
	}

	scrollTo({ depth }) {
		this.view.scrollTop = depth < SHORT_TRUNK ? 0 : (depth - 2) * ROW_HEIGHT;
	}

	// Takes the keyboard, and brings the frame that the keys move from onto the screen.
	focus() {
		this.view.focus({ preventScroll: true });
		this.view.scrollIntoView({ block: 'nearest' });
		this.frameOf.get(this.current).scrollIntoView({ block: 'nearest' });
	}

	// Narrow frames open at a match if they hold one, and otherwise at the widest.
	zoom(box) {
		if (box.narrow)
			this.zoom(box.narrow.find((each) => this.search.holds(each)) || box.narrow[0]);
		else if (this.functionOf(box).kind === 'thread')
			this.address.go({ zoom: box.path });
		else
			this.address.go({ zoom: box.path, fn: box.fn, comm: -1 });
	}

	functionOf(box) {
		if (box.narrow)
			return { name: `${plural(box.narrow.length, 'frame')} too narrow to draw` };
		return this.profile.functions[box.fn] || { name: 'all', kind: 'thread' };
	}

	figures(box) {
		const { profile } = this, parts = [formatShare(box.weight, profile.now.whole)];

		if (!profile.old || box.narrow)
			return [...parts, profile.formatWeight(box.weight)];

		const change = profile.boxChange(box), { before, after, verdict } = change;

		if (verdict === 'unknown')
			return [...parts, 'nothing to compare with'];
		return [...parts,
			profile.comparison.byWeight ?
				`${profile.formatWeight(after)}, was ${profile.formatWeight(before)}` :
				`was ${formatShare(box.sides[1].sum, profile.old.whole)}`,
			`${profile.formatChange(change)} (${verdict})`];
	}

	describe(box) {
		const { name, dso } = this.functionOf(box);

		return [...this.figures(box), name, dso].filter(Boolean).join(' · ');
	}

	hover(event) {
		const box = this.boxOf.get(event.target);

		byId('frame-status').textContent = this.describe(box || this.current);
		if (!box)
			return hideTip();

		const { name, dso } = this.functionOf(box);

		return showTip(event, [name, [...this.figures(box), dso].filter(Boolean).join(' · ')]);
	}

	paint(frame, box) {
		const { name, kind } = this.functionOf(box), { matches } = this.search;

		if (box.narrow) {
			frame.classList.add('narrow');
		} else if (this.profile.old) {
			const { comparison } = this.profile, change = this.profile.boxChange(box), { verdict } = change;
			const points = comparison.byWeight ? 100 * change.size / comparison.total.before : change.points;

			frame.classList.add(verdict);
			if (verdict === 'rose' || verdict === 'fell')
				frame.style.setProperty('--colour', Math.min(0.45 + Math.abs(points) / 20, 1.2));
		} else {
			frame.classList.add(kind);
			frame.style.setProperty('--shift', (name.length * 7 + box.fn * 13) % 29 - 14);
		}
		if (box.narrow ? box.narrow.some((each) => this.search.holds(each)) :
			matches && matches[box.fn])
			frame.classList.add('match');
	}

	// `left` and `width` are fractions of the graph's width.
	addFrame(canvas, box, left, width, pixels) {
		const frame = element('div', { className: 'frame' });

		frame.style.cssText =
			`left:${100 * left}%;width:${100 * width}%;top:${box.depth * ROW_HEIGHT}px`;
		if (width * pixels >= LEAST_LABELLED_WIDTH && !box.narrow)
			frame.textContent = this.functionOf(box).name;
		this.paint(frame, box);
		this.boxOf.set(frame, box);
		this.frameOf.set(box, frame);
		canvas.append(frame);
		return frame;
	}

	// The children of `box` that are at least `least` in weight, then one that stands for the rest.
	visibleChildren(box, least) {
		const children = box.narrow ? [] : this.profile.children(box);
		const first = children.findIndex(({ weight }) => weight < least);

		if (first < 0)
			return children;

		const narrow = children.slice(first), weight = sumOf(narrow.map((each) => each.weight));

		return [...children.slice(0, first), { narrow, weight, parent: box, depth: box.depth + 1 }];
	}

	draw() {
		const canvas = element('div'), pixels = this.view.clientWidth;
		const queue = [[this.zoomed, 0]], whole = this.zoomed.weight;

		hideTip();
		this.boxOf.clear();
		this.frameOf.clear();
		for (let box = this.zoomed.parent; box; box = box.parent)
			this.addFrame(canvas, box, 0, 1, pixels).classList.add('above');
		for (const [box, start] of queue) {
			let left = start;

			this.addFrame(canvas, box, left, whole ? box.weight / whole : 1, pixels);
			for (const child of this.visibleChildren(box, LEAST_WIDTH * whole / pixels)) {
				queue.push([child, left]);
				left += child.weight / whole;
			}
		}
		canvas.style.height = `${(queue[queue.length - 1][0].depth + 1) * ROW_HEIGHT}px`;
		this.view.replaceChildren(canvas);
		this.point(this.frameOf.has(this.current) ? this.current : this.zoomed);
	}

	// Makes `box` the one that the keyboard and a screen reader are on.
	point(box) {
		const frame = this.frameOf.get(box), before = this.view.querySelector('.current');

		if (before) {
			before.classList.remove('current');
			before.removeAttribute('id');
		}
		this.current = box;
		frame.classList.add('current');
		frame.id = `frame-${box.depth}-${box.fn}`;
		frame.setAttribute('role', 'treeitem');
		frame.setAttribute('aria-level', box.depth + 1);
		frame.setAttribute('aria-label', this.describe(box));
		this.view.setAttribute('aria-activedescendant', frame.id);
		byId('frame-status').textContent = this.describe(box);
	}

	press(event) {
		const box = this.current, boxes = [...this.frameOf.keys()];
		const row = boxes.filter(({ depth }) => depth === box.depth);
		const moves = {
			ArrowUp: box.parent,
			ArrowDown: boxes.find(({ parent }) => parent === box),
			ArrowLeft: row[row.indexOf(box) - 1],
			ArrowRight: row[row.indexOf(box) + 1],
		};

		if (event.key === 'Enter')
			this.zoom(box);
		else if (event.key === 'Escape')
			this.address.go({ zoom: [] });
		else if (!(event.key in moves) || event.altKey)
			return;
		event.preventDefault();
		if (moves[event.key]) {
			this.point(moves[event.key]);
			this.frameOf.get(this.current).scrollIntoView({ block: 'nearest' });
		}
	}
}
