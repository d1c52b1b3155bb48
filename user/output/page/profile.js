// SPDX-License-Identifier: GPL-2.0
// One event within a selection, and in a diff the same selection of the old recording. Nodes are
// merged by name only where the page shows them.
/* global Weights, Comparison, formatCount, formatPoints, formatTime */
/* exported threadKey, Scope, Profile */

// A task is a thread under one of its names, so a thread that runs another program has several.
const threadKey = ({ tid, host }) => `${tid} ${host}`;

// A range of one side's time axis, and either some whole threads, each given by one of its tasks,
// or some programs. The text report's flags can select the same, which they cannot for a mixture.
class Scope {
	constructor(side, { from, to, threads, programs }) {
		Object.assign(this, { side, from, to });
		this.threads = new Set(threads.flatMap((task) => side.threads.get(threadKey(side.tasks[task]))));
		this.programs = new Set(programs);
		this.allTasks = !threads.length && !programs.length;
		this.allTime = !from && to >= side.axis.length;
		this.everything = this.allTasks && this.allTime;
	}

	hasTask(task) {
		return this.allTasks || this.threads.has(task) || this.programs.has(this.side.tasks[task].fn);
	}

	// Another run has other times, so it gets the same share of its own.
	of(side) {
		const scale = side.axis.length / this.side.axis.length;
		const [from, to] = side.axis.range(this.from * scale, this.to * scale);

		return new Scope(side, { from, to, threads: [], programs: [...this.programs] });
	}
}

// A box of the flame graph: the nodes reached by one sequence of names. Each of the profile's
// sides has those nodes with the weight that came to each.
class Box {
	constructor(fn, parent, sides = parent.sides) {
		this.fn = fn;
		this.parent = parent;
		this.depth = parent ? parent.depth + 1 : 0;
		this.sides = sides.map(() => ({ nodes: [], weights: [], sum: 0 }));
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

// Its sides are the weights; in a diff, those of the new and of the old recording, and then the
// samples of each, which tell how noisy the weights are. A diff leaves threads out of the stacks.
class Profile {
	constructor(facts, event, selection) {
		const select = (measure) => [Weights.select(event.tree, measure, selection),
			Weights.select(event.oldTree, measure, selection.of(facts.old))];

		this.functions = facts.functions;
		this.event = event;
		this.selection = selection;
		this.inTime = event.counts_time;
		this.sides = facts.old ? [...select('period'), ...select('samples')] :
			[Weights.select(event.tree, 'period', selection)];
		[this.now, this.old] = this.sides;
		this.tops = [];
		if (this.old) {
			const rows = this.sides.flatMap((side) => side.byFunction(this.functions.length));

			this.comparison = new Comparison(facts, event, this.sides.map(({ whole }) => whole),
				new Set(rows.filter(({ self }) => self).map(({ fn }) => fn)).size);
		}
	}

	formatWeight(weight) {
		return this.inTime ? formatTime(weight) : formatCount(Math.round(weight));
	}

	// The change in weight where the two recordings' weights compare, and otherwise in points.
	formatChange({ size, points }) {
		if (!this.comparison.byWeight)
			return formatPoints(points);
		return `${(size > 0 && '+') || (size < 0 && '-') || ''}${this.formatWeight(Math.abs(size))}`;
	}

	// A recording with no stacks can be compared only by the functions that were running.
	boxChange(box) {
		const comparable = this.event.has_stacks === this.event.old_has_stacks ||
			box.depth <= (this.inverted ? 1 : 0);

		if (!box.parent)
			return this.comparison.total;
		return this.comparison.change(box.sides.map(({ sum }) => sum), comparable);
	}

	// The rows of all `sides`, joined by function, each with its change.
	compareRows(sides, zoomed) {
		const rows = new Map();
		// A zoom into callers that only one recording has leaves nothing to compare.
		const comparable = this.boxChange(zoomed).verdict !== 'unknown';

		sides.forEach((each, side) => each.forEach(({ fn, comm, self, total }) => {
			if (!rows.has(fn))
				rows.set(fn, { fn, comm, total: side ? 0 : total, selves: [0, 0, 0, 0] });
			rows.get(fn).selves[side] = self;
		}));
		return [...rows.values()].map((row) => ({ ...row, self: row.selves[0], old: row.selves[1],
			...this.comparison.change(row.selves, comparable) }));
	}

	// The box that `path` leads to, as far as this profile has it.
	find(inverted, path) {
		let box = this.tops[+inverted];

		this.inverted = inverted;
		if (!box) {
			box = this.tops[+inverted] = new Box(-1, null, this.sides);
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
