// SPDX-License-Identifier: GPL-2.0
// A time axis, as in analysis/model/timeline.h. The page deals in positions on it, in nanoseconds.
/* global BigInt, clamp */
/* exported Axis */

class Axis {
	constructor({ quantum, length, intervals }) {
		this.quantum = quantum;
		this.length = length;
		this.intervals = intervals.map(({ start, position }) => ({ start: BigInt(start), position }));
	}

	// The nearest edge of a slot.
	snap(position) {
		return clamp(Math.round(position / this.quantum) * this.quantum, 0, this.length);
	}

	// A range of whole slots, and at least one.
	range(from, to) {
		const start = clamp(this.snap(from), 0, this.length - this.quantum);

		return [start, clamp(this.snap(to), start + this.quantum, this.length)];
	}

	timeAt(position) {
		const interval = this.intervals.filter((each) => each.position <= position).pop();

		return interval ? interval.start + BigInt(position - interval.position) : BigInt(0);
	}

	// The recording's own clock, in seconds, as --time takes it.
	clock(position) {
		return String(this.timeAt(position)).padStart(10, '0').replace(/\d{9}$/, '.$&');
	}

	// Where time that no recording covers is left out, and how much.
	breaks() {
		return this.intervals.slice(1).map(({ position, start }) =>
			({ position, length: Number(start - this.timeAt(position - 1)) - 1 }));
	}
}
