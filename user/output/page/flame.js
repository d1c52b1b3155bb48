// SPDX-License-Identifier: GPL-2.0
// The flame graph, with its root at the top. Only boxes wide enough to see are made.
/* global byId, element, formatCount, formatPoints, formatShare, formatTime */
/* exported Flame */

const ROW_HEIGHT = 19;
const TRUNK_SHARE = 0.75;
const SHORT_TRUNK = 10;
const LEAST_WIDTH = 2;
const LEAST_LABELLED_WIDTH = 24;

class Flame {
	constructor(onChoose) {
		this.view = byId('flame');
		this.onChoose = onChoose;
		this.inverted = false;
		this.matches = null;
		this.boxOf = new Map();
		this.frameOf = new Map();

		this.view.onclick = ({ target }) => this.boxOf.has(target) && this.zoom(this.boxOf.get(target));
		this.view.onmouseover = ({ target }) => this.tell(this.boxOf.get(target) || this.current);
		this.view.onmouseleave = () => this.tell(this.current);
		this.view.onkeydown = (event) => this.press(event);
		byId('unzoom').onclick = () => this.zoom(this.top);
		byId('invert').onclick = () => this.invert();
		window.addEventListener('resize', () => this.draw());
	}

	// Stays zoomed on the same stack, as far as `profile` has it.
	show(profile) {
		const path = [];

		for (let box = this.zoomed; box && box.parent; box = box.parent)
			path.unshift(box.fn);
		this.profile = profile;
		this.zoomed = this.top = profile.top(this.inverted);
		for (const fn of path) {
			const next = profile.children(this.zoomed).find((box) => box.fn === fn);

			if (!next)
				break;
			this.zoomed = next;
		}
		this.current = this.zoomed;
		this.draw();
		this.scrollPastTrunk();
	}

	// A runtime's start-up can be a screenful of frames that nearly every sample shares.
	scrollPastTrunk() {
		let box = this.zoomed;

		for (let next = box; next && next.weight > TRUNK_SHARE * this.zoomed.weight;
			next = this.profile.children(box)[0])
			box = next;
		this.scrollTo(box);
	}

	scrollTo({ depth }) {
		this.view.scrollTop = depth < SHORT_TRUNK ? 0 : (depth - 2) * ROW_HEIGHT;
	}

	invert() {
		this.inverted = !this.inverted;
		byId('invert').setAttribute('aria-pressed', this.inverted);
		this.zoomed = null;
		this.show(this.profile);
	}

	zoom(box) {
		this.current = this.zoomed = box;
		this.draw();
		this.scrollTo(box);
		if (box.parent && this.functionOf(box).kind !== 'thread')
			this.onChoose(box.fn);
	}

	functionOf(box) {
		return this.profile.functions[box.fn] || { name: 'all', dso: '', kind: 'thread' };
	}

	describe(box) {
		const { now, old, event } = this.profile, { name, dso } = this.functionOf(box);
		const parts = [formatShare(box.weight, now.sum)];

		if (old) {
			const { points, verdict } = this.profile.change(box.weight, box.sides[1].sum);

			parts.push(`was ${formatShare(box.sides[1].sum, old.sum)}`,
				`${formatPoints(points)} (${verdict})`);
		} else {
			parts.push(event.counts_time ? formatTime(box.weight) : formatCount(box.weight));
		}
		return [...parts, name, dso].filter(Boolean).join(' · ');
	}

	tell(box) {
		byId('frame-status').textContent = this.describe(box);
	}

	paint(frame, box) {
		const { name, kind } = this.functionOf(box);

		if (this.profile.old) {
			const { points, verdict } = this.profile.change(box.weight, box.sides[1].sum);

			frame.classList.add(verdict);
			if (verdict !== 'noise')
				frame.style.setProperty('--colour', Math.min(0.45 + Math.abs(points) / 20, 1.2));
		} else {
			frame.classList.add(kind);
			frame.style.setProperty('--shift', (name.length * 7 + box.fn * 13) % 29 - 14);
		}
		if (this.matches && this.matches[box.fn])
			frame.classList.add('match');
	}

	// `left` and `width` are fractions of the graph's width.
	addFrame(canvas, box, left, width, pixels) {
		const frame = element('div', { className: 'frame' });

		frame.style.cssText =
			`left:${100 * left}%;width:${100 * width}%;top:${box.depth * ROW_HEIGHT}px`;
		if (width * pixels >= LEAST_LABELLED_WIDTH)
			frame.textContent = this.functionOf(box).name;
		this.paint(frame, box);
		this.boxOf.set(frame, box);
		this.frameOf.set(box, frame);
		canvas.append(frame);
		return frame;
	}

	draw() {
		const canvas = element('div'), pixels = this.view.clientWidth;
		const queue = [[this.zoomed, 0]], whole = this.zoomed.weight;

		this.boxOf.clear();
		this.frameOf.clear();
		for (let box = this.zoomed.parent; box; box = box.parent)
			this.addFrame(canvas, box, 0, 1, pixels).classList.add('above');
		for (const [box, start] of queue) {
			let left = start;

			this.addFrame(canvas, box, left, whole ? box.weight / whole : 1, pixels);
			for (const child of this.profile.children(box)) {
				if (child.weight / whole * pixels < LEAST_WIDTH)
					break;
				queue.push([child, left]);
				left += child.weight / whole;
			}
		}
		canvas.style.height = `${(queue[queue.length - 1][0].depth + 1) * ROW_HEIGHT}px`;
		this.view.replaceChildren(canvas);
		byId('unzoom').disabled = this.zoomed === this.top;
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
		this.tell(box);
	}

	press(event) {
		const box = this.current;
		const row = [...this.frameOf.keys()].filter(({ depth }) => depth === box.depth);
		const moves = {
			ArrowUp: box.parent,
			ArrowDown: this.profile.children(box)[0],
			ArrowLeft: row[row.indexOf(box) - 1],
			ArrowRight: row[row.indexOf(box) + 1],
		};

		if (event.key === 'Enter' || event.key === 'Escape')
			this.zoom(event.key === 'Enter' ? box : this.top);
		else if (!(event.key in moves) || event.altKey)
			return;
		event.preventDefault();
		if (this.frameOf.has(moves[event.key])) {
			this.point(moves[event.key]);
			this.frameOf.get(this.current).scrollIntoView({ block: 'nearest' });
		}
	}
}
