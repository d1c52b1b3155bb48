// SPDX-License-Identifier: GPL-2.0
// One event within a selection, and in a diff the same selection of the old recording. Nodes are
// merged by name only where the page shows them.
/* global Weights, formatCount, formatTime */
/* exported Scope, Profile */

const FALSE_ALARMS = 0.005;

// A range of one side's time axis, and its threads: those picked, and those of the programs picked.
class Scope {
	constructor(side, { from, to, threads, programs }) {
		Object.assign(this, { side, from, to });
		this.threads = new Set(threads);
		this.programs = new Set(programs);
		this.allTasks = !threads.length && !programs.length;
		this.allTime = !from && to >= side.axis.length;
		this.everything = this.allTasks && this.allTime;
	}

	hasTask(task) {
		return this.allTasks || this.threads.has(task) || this.programs.has(this.side.tasks[task].fn);
	}

	// Another run has other times and thread ids, so it gets the same share and the same names.
	of(side) {
		const scale = side.axis.length / this.side.axis.length;
		const [from, to] = side.axis.range(this.from * scale, this.to * scale);
		const named = [...this.threads].map((task) => this.side.tasks[task].fn);

		return new Scope(side, { from, to, threads: [], programs: [...this.programs, ...named] });
	}
}

// The same as noise_limit() in diff.c. The fraction gives erfc() to nine digits from 2 upward.
function noiseLimit(functions) {
	const erfc = (x) => {
		let fraction = x;

		for (let k = 40; k; k--)
			fraction = x + k / 2 / fraction;
		return Math.exp(-x * x) / Math.sqrt(Math.PI) / fraction;
	};
	let limit = 3;

	while (erfc(limit / Math.SQRT2) * functions > FALSE_ALARMS)
		limit += 0.05;
	return limit;
}

// A box of the flame graph: the nodes reached by one sequence of names. Each of its two sides,
// new and old, has those nodes with the weight that came to each.
class Box {
	constructor(fn, parent) {
		this.fn = fn;
		this.parent = parent;
		this.depth = parent ? parent.depth + 1 : 0;
		this.sides = [0, 1].map(() => ({ nodes: [], weights: [], sum: 0 }));
		this.children = null;
	}

	get weight() {
		return this.sides[0].sum;
	}

	get path() {
		const path = [];

		for (let box = this; box.parent; box = box.parent)
			path.push(box.fn);
		return path.reverse();
	}

	add(side, node, weight) {
		const { nodes, weights } = this.sides[side];

		this.sides[side].sum += weight;
		if (nodes.length && nodes[nodes.length - 1] === node) {
			weights[nodes.length - 1] += weight;
		} else {
			nodes.push(node);
			weights.push(weight);
		}
	}
}

// A diff weighs by samples and leaves the threads out of the stacks, as its table does.
class Profile {
	constructor(facts, event, selection) {
		const measure = facts.old ? 'samples' : 'period';

		this.functions = facts.functions;
		this.event = event;
		this.selection = selection;
		this.inTime = event.counts_time && measure === 'period';
		this.now = Weights.select(event.tree, measure, selection);
		this.old = facts.old && Weights.select(event.oldTree, measure, selection.of(facts.old));
		this.tops = [];
		if (this.old) {
			const [now, old] = this.sides.map((side) => side.byFunction(this.functions.length).self);

			this.noiseLimit = noiseLimit(now.filter((weight, fn) => weight || old[fn]).length);
		}
	}

	get sides() {
		return this.old ? [this.now, this.old] : [this.now];
	}

	formatWeight(weight) {
		return this.inTime ? formatTime(weight) : formatCount(weight);
	}

	// The same test as judge() in diff.c.
	change(now, old) {
		if (!this.now.whole || !this.old.whole)
			return { points: 0, verdict: 'unknown' };

		const scale = 1 / this.now.whole + 1 / this.old.whole;
		const pooled = (now + old) / (this.now.whole + this.old.whole);
		const points = 100 * (now / this.now.whole - old / this.old.whole);
		const limit = this.noiseLimit * Math.sqrt(pooled * (1 - pooled) * scale);

		if (Math.abs(points) / 100 - scale / 2 <= limit)
			return { points, verdict: 'noise' };
		return { points, verdict: points > 0 ? 'rose' : 'fell' };
	}

	// A recording with no stacks can be compared only by the functions that were running.
	boxChange(box) {
		const comparable = this.event.has_stacks === this.event.old_has_stacks ||
			box.depth <= (this.inverted ? 1 : 0);

		return comparable ? this.change(box.weight, box.sides[1].sum) : { verdict: 'unknown' };
	}

	// The box that `path` leads to, as far as this profile has it.
	find(inverted, path) {
		let box = this.tops[+inverted];

		this.inverted = inverted;
		if (!box) {
			box = this.tops[+inverted] = new Box(-1, null);
			this.sides.forEach(({ sum }, side) => box.add(side, -1, sum));
		}
		for (const fn of path) {
			const next = this.children(box).find((child) => child.fn === fn);

			if (!next)
				break;
			box = next;
		}
		return box;
	}

	// The weights of each side, of only the stacks that pass through `box`.
	within(box) {
		return this.sides.map((weights, side) => {
			if (!box.parent)
				return weights;
			return this.inverted ? weights.endingIn(box.path) : weights.below(box.sides[side].nodes);
		});
	}

	// Calls reach(node, weight) for each node that follows `side` of `box`.
	follow(box, side, reach) {
		const { tree, self, total } = this.sides[side];
		const { nodes, weights } = box.sides[side];
		const below = (node) => {
			for (let child = node + 1; child < tree.end[node]; child = tree.end[child])
				reach(child, total[child]);
		};

		if (!this.inverted && box.parent) {
			nodes.forEach(below);
		} else if (!this.inverted) {
			tree.roots.forEach((node) => (this.old ? below(node) : reach(node, total[node])));
		} else if (!box.parent) {
			self.forEach((weight, node) => reach(node, weight));
		} else {
			nodes.forEach((node, i) => {
				const parent = tree.parent[node];

				if (parent >= 0 && !(this.old && tree.parent[parent] < 0))
					reach(parent, weights[i]);
			});
		}
	}

	// Heaviest first.
	children(box) {
		if (box.children)
			return box.children;

		const found = new Map();

		this.sides.forEach(({ tree }, side) => {
			this.follow(box, side, (node, weight) => {
				if (!weight)
					return;

				let child = found.get(tree.fn[node]);

				if (!child)
					found.set(tree.fn[node], child = new Box(tree.fn[node], box));
				child.add(side, node, weight);
			});
		});
		box.children = [...found.values()].filter((child) => child.weight);
		return box.children.sort((a, b) => b.weight - a.weight || a.fn - b.fn);
	}
}
