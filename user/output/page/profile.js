// SPDX-License-Identifier: GPL-2.0
// The report's numbers. There may be millions of nodes, so they live in typed arrays, in
// depth-first order, and are merged by name only where the page shows them.
/* exported readTrees, Profile */

// Decodes what put_tree() in html.c wrote. `functionOfTask` gives a root its thread's name.
function readTrees(text, functionOfTask) {
	const trees = [];
	let at = 0;

	function next() {
		for (let value = 0, scale = 1; ; scale *= 32) {
			const digit = text.charCodeAt(at++) - 63;

			value += (digit & 31) * scale;
			if (!(digit & 32))
				return value;
		}
	}

	while (at < text.length) {
		const size = next(), slices = next(), evenPeriod = next();
		const tree = {
			size,
			roots: [],
			parent: new Int32Array(size),
			end: new Int32Array(size),
			fn: new Int32Array(size),
			firstSlice: new Int32Array(size + 1),
			slot: new Uint16Array(slices),
			samples: new Float64Array(slices),
			period: new Float64Array(slices),
		};

		for (let node = 0, slice = 0; node < size; node++) {
			const back = next(), what = next();

			tree.parent[node] = back ? node - back : -1;
			tree.fn[node] = back ? what : functionOfTask(what);
			if (!back)
				tree.roots.push({ node, task: what });
			for (const end = slice + next(); slice < end; slice++) {
				tree.slot[slice] = next();
				tree.samples[slice] = next();
				tree.period[slice] = evenPeriod * tree.samples[slice] || next();
			}
			tree.firstSlice[node + 1] = slice;
		}
		for (let node = size - 1; node >= 0; node--) {
			const parent = tree.parent[node];

			tree.end[node] = tree.end[node] || node + 1;
			if (parent >= 0 && !tree.end[parent])
				tree.end[parent] = tree.end[node];
		}
		trees.push(tree);
	}
	return trees;
}

// A tree's weights within a selection: { from, to } in slots, and a set of tasks, empty for all.
class Weights {
	constructor(tree, perSlice, { from, to, tasks }) {
		const self = new Float64Array(tree.size);

		this.tree = tree;
		this.sum = this.samples = 0;
		for (const root of tree.roots) {
			if (tasks.size && !tasks.has(root.task))
				continue;
			for (let node = root.node; node < tree.end[root.node]; node++) {
				for (let i = tree.firstSlice[node]; i < tree.firstSlice[node + 1]; i++) {
					if (tree.slot[i] < from || tree.slot[i] >= to)
						continue;
					self[node] += perSlice[i];
					this.samples += tree.samples[i];
				}
				this.sum += self[node];
			}
		}
		this.self = self;
		this.total = self.slice();
		for (let node = tree.size - 1; node >= 0; node--)
			if (tree.parent[node] >= 0)
				this.total[tree.parent[node]] += this.total[node];
	}

	// Adds a node's total to sums[key], unless it lies within one that was: recursion counts once.
	addOnce(sums, covered, key, node) {
		if (node >= covered[key]) {
			sums[key] += this.total[node];
			covered[key] = this.tree.end[node];
		}
	}

	byFunction(count) {
		const self = new Float64Array(count), total = new Float64Array(count);
		const covered = new Int32Array(count), { size, fn } = this.tree;

		for (let node = 0; node < size; node++) {
			self[fn[node]] += this.self[node];
			this.addOnce(total, covered, fn[node], node);
		}
		return { self, total };
	}

	neighbours(chosen, count) {
		const callers = new Float64Array(count), callees = new Float64Array(count);
		const above = new Int32Array(count), below = new Int32Array(count);
		const { size, fn, parent } = this.tree;

		for (let node = 0; node < size; node++) {
			if (parent[node] < 0)
				continue;
			if (fn[node] === chosen)
				this.addOnce(callers, above, fn[parent[node]], node);
			if (fn[parent[node]] === chosen)
				this.addOnce(callees, below, fn[node], node);
		}
		return { callers, callees };
	}

	// The weight of the stacks that hold any function marked in `matches`.
	matching(matches) {
		let sum = 0;

		for (let node = 0; node < this.tree.size; node++) {
			if (matches[this.tree.fn[node]]) {
				sum += this.total[node];
				node = this.tree.end[node] - 1;
			}
		}
		return sum;
	}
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

// One event within a selection. A diff weighs by samples and ignores threads, as its table does.
class Profile {
	constructor(functions, event, selection) {
		const { tree, oldTree } = event;
		const all = { from: 0, to: Infinity, tasks: new Set() };

		this.functions = functions;
		this.event = event;
		this.now = new Weights(tree, oldTree ? tree.samples : tree.period, selection);
		this.old = oldTree && new Weights(oldTree, oldTree.samples, all);
	}

	// The same test as judge() in diff.c.
	change(now, old) {
		const scale = 1 / this.now.sum + 1 / this.old.sum;
		const pooled = (now + old) / (this.now.sum + this.old.sum);
		const points = 100 * (now / this.now.sum - old / this.old.sum) || 0;
		const limit = this.event.noise_limit * Math.sqrt(pooled * (1 - pooled) * scale);

		if (!(Math.abs(points) / 100 - scale / 2 > limit))
			return { points, verdict: 'noise' };
		return { points, verdict: points > 0 ? 'rose' : 'fell' };
	}

	top(inverted) {
		const box = new Box(-1, null);

		this.inverted = inverted;
		box.sides[0].sum = this.now.sum;
		box.sides[1].sum = this.old ? this.old.sum : 0;
		return box;
	}

	// Calls reach(node, weight) for each node that follows `side` of `box`.
	follow(box, side, reach) {
		const { tree, self, total } = side ? this.old : this.now;
		const { nodes, weights } = box.sides[side];
		const below = (node) => {
			for (let child = node + 1; child < tree.end[node]; child = tree.end[child])
				reach(child, total[child]);
		};

		if (!this.inverted && box.parent) {
			nodes.forEach(below);
		} else if (!this.inverted) {
			tree.roots.forEach(({ node }) => (this.old ? below(node) : reach(node, total[node])));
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

		(this.old ? [this.now, this.old] : [this.now]).forEach(({ tree }, side) => {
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
