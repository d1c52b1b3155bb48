// SPDX-License-Identifier: GPL-2.0
/*
 * The workers' call trees, walked together. The flat nodes that merge into one are visited at once,
 * and their children sorted and grouped in turn, so the nodes come out merged and in order with
 * no table of all of them. One thread merges the nodes near the roots, and leaves each small
 * subtree to any thread.
 */
#include "analysis/count/flat-tree.h"
#include "base/parallel.h"

/* Enough to keep the threads busy, however uneven the subtrees are. */
#define PIECES_PER_JOB 32

/* A flat node that has yet to be merged. */
struct merge_cursor {
	u64 order;
	u32 tree, flat;
	u32 parent;
};

/* The next to visit is the last. */
struct cursors {
	struct merge_cursor *items;
	size_t len, room;
};

/*
 * A run of the merged nodes: one node near a root, or a whole subtree. Indexes of nodes count from
 * the piece's first, whose own parent is the index of a piece.
 */
struct piece {
	struct histogram *histogram;
	struct cursors cursors;
	VEC(struct node) nodes;
	VEC(struct slice) slices;
	/* Where its nodes and slices go in the histogram. */
	u32 first_node;
	size_t first_slice;
};

struct walk {
	const struct merge *merge;
	struct flat_tree *trees;
	/* In depth-first order. */
	VEC(struct piece) pieces;
};

static void lay_out(void *context, size_t index)
{
	struct walk *walk = context;

	flat_tree_init(&walk->trees[index], &walk->merge->results.items[index]);
}

static int last_first(const void *left, const void *right)
{
	return compare(((const struct merge_cursor *)right)->order,
		       ((const struct merge_cursor *)left)->order);
}

static void sort_cursors(struct merge_cursor *cursors, size_t count)
{
	if (count > 16) {
		qsort(cursors, count, sizeof(*cursors), last_first);
		return;
	}
	for (size_t i = 1; i < count; i++) {
		struct merge_cursor cursor = cursors[i];
		size_t at = i;

		for (; at && cursors[at - 1].order < cursor.order; at--)
			cursors[at] = cursors[at - 1];
		cursors[at] = cursor;
	}
}

static void add_slices(struct piece *piece, const struct flat_tree *tree, u32 flat)
{
	for (u32 i = tree->nodes[flat].first_slice; i < tree->nodes[flat + 1].first_slice; i++) {
		vec_push(&piece->slices, tree->slices[i]);
		vec_last(&piece->slices)->node = piece->nodes.len;
	}
}

static int by_time(const void *left, const void *right)
{
	const struct slice *a = left, *b = right;

	return compare(a->time, b->time) ?: compare(a->spread, b->spread);
}

/* Sorts the slices from @first on, and adds up those of the same time. */
static void join_slices(struct piece *piece, size_t first)
{
	struct slice *slices = piece->slices.items;
	size_t last = first;

	if (piece->slices.len < first + 2)
		return;
	qsort(slices + first, piece->slices.len - first, sizeof(*slices), by_time);
	for (size_t i = first + 1; i < piece->slices.len; i++) {
		if (by_time(&slices[i], &slices[last]))
			slices[++last] = slices[i];
		else
			count_add(&slices[last].count, slices[i].count);
	}
	piece->slices.len = last + 1;
}

/* The index of the first of the last cursors, which merge into one node. */
static size_t last_group(const struct cursors *cursors)
{
	const struct merge_cursor *top = vec_last(cursors), *first = top;

	while (first > cursors->items && first[-1].order == top->order &&
	       first[-1].parent == top->parent)
		first--;
	return first - cursors->items;
}

/* Adds the node of the last cursors to @piece, and replaces them with their children, of @parent. */
static void merge_node(const struct walk *walk, struct cursors *cursors, struct piece *piece,
		       u32 parent)
{
	size_t end = cursors->len, first = last_group(cursors), first_slice = piece->slices.len;
	struct merge_cursor top = *vec_last(cursors);
	struct node node = { .parent = top.parent, .what = top.order >> 32, .row = top.order };

	if (top.parent == NO_INDEX) {
		node.what = top.order;
		node.row = NO_INDEX;
	}
	for (size_t i = first; i < end; i++) {
		struct merge_cursor cursor = cursors->items[i];
		const struct flat_tree *tree = &walk->trees[cursor.tree];
		const struct flat_node *nodes = tree->nodes;
		u32 after = cursor.flat + nodes[cursor.flat].size;

		count_add(&node.self, nodes[cursor.flat].self);
		add_slices(piece, tree, cursor.flat);
		for (u32 child = cursor.flat + 1; child < after; child += nodes[child].size)
			vec_push(cursors, { nodes[child].order, cursor.tree, child, parent });
	}
	memmove(&cursors->items[first], &cursors->items[end], (cursors->len - end) * sizeof(top));
	cursors->len -= end - first;
	sort_cursors(&cursors->items[first], cursors->len - first);
	join_slices(piece, first_slice);
	node.total = node.self;
	node.end = piece->nodes.len + 1;
	vec_push(&piece->nodes, node);
}

static void add_to_parent(struct node *parent, const struct node *node)
{
	count_add(&parent->total, node->total);
	parent->end = max(parent->end, node->end);
}

static void merge_piece(void *context, size_t index)
{
	const struct walk *walk = context;
	struct piece *piece = &walk->pieces.items[index];

	while (piece->cursors.len)
		merge_node(walk, &piece->cursors, piece, piece->nodes.len);
	vec_free(&piece->cursors);
	for (struct node *node = vec_last(&piece->nodes); node > piece->nodes.items; node--)
		add_to_parent(&piece->nodes.items[node->parent], node);
}

/* Returns how many flat nodes there are in all. */
static size_t find_roots(const struct walk *walk, struct cursors *cursors)
{
	size_t total = 0;

	for (u32 i = 0; i < walk->merge->results.len; i++) {
		const struct flat_tree *tree = &walk->trees[i];

		for (u32 root = 0; root < tree->len; root += tree->nodes[root].size)
			vec_push(cursors, { tree->nodes[root].order, i, root, NO_INDEX });
		total += tree->len;
	}
	vec_sort(cursors, last_first);
	return total;
}

static void cut_into_pieces(struct walk *walk)
{
	struct histogram *histogram = NULL;
	struct cursors cursors = {};
	size_t small = find_roots(walk, &cursors) / PIECES_PER_JOB / walk->merge->report->jobs;

	while (cursors.len) {
		size_t first = last_group(&cursors), size = 0;
		struct piece piece = {};

		if (vec_last(&cursors)->parent == NO_INDEX)
			histogram = &walk->merge->report->histograms
					     .items[vec_last(&cursors)->order >> 32];
		piece.histogram = histogram;
		for (const struct merge_cursor *at = cursors.items + first;
		     at <= vec_last(&cursors); at++)
			size += walk->trees[at->tree].nodes[at->flat].size;
		if (size > small) {
			merge_node(walk, &cursors, &piece, walk->pieces.len);
		} else {
			vec_append(&piece.cursors, cursors.items + first, cursors.len - first);
			cursors.len = first;
		}
		vec_push(&walk->pieces, piece);
	}
	vec_free(&cursors);
}

static void copy_piece(void *context, size_t index)
{
	const struct walk *walk = context;
	struct piece *piece = &walk->pieces.items[index];
	struct node *nodes = piece->histogram->nodes.items + piece->first_node, *node = nodes;
	struct slice *slice = piece->histogram->slices.items + piece->first_slice;
	u32 parent = piece->nodes.items->parent;

	vec_for_each(own, &piece->nodes) {
		*node = *own;
		node->parent += piece->first_node;
		node++->end += piece->first_node;
	}
	nodes->parent = parent == NO_INDEX ? NO_INDEX : walk->pieces.items[parent].first_node;
	vec_for_each(own, &piece->slices) {
		*slice = *own;
		slice++->node += piece->first_node;
	}
	vec_free(&piece->nodes);
	vec_free(&piece->slices);
}

static void join_pieces(struct walk *walk)
{
	vec_for_each(piece, &walk->pieces) {
		piece->first_node = piece->histogram->nodes.len;
		piece->first_slice = piece->histogram->slices.len;
		piece->histogram->nodes.len += piece->nodes.len;
		piece->histogram->slices.len += piece->slices.len;
	}
	vec_for_each(each, &walk->merge->report->histograms) {
		each->nodes.room = each->nodes.len;
		each->nodes.items = xrealloc(NULL, each->nodes.len, sizeof(struct node));
		each->slices.room = each->slices.len;
		each->slices.items = xrealloc(NULL, each->slices.len, sizeof(struct slice));
	}
	parallel_for(walk->merge->results.len, walk->pieces.len, copy_piece, walk);
	for (size_t i = walk->pieces.len; i--;) {
		struct node *nodes = walk->pieces.items[i].histogram->nodes.items;
		const struct node *top = &nodes[walk->pieces.items[i].first_node];

		if (top->parent != NO_INDEX)
			add_to_parent(&nodes[top->parent], top);
	}
}

void merge_trees(struct merge *merge)
{
	size_t count = merge->results.len;
	struct walk walk = { .merge = merge, .trees = xcalloc(count, sizeof(*walk.trees)) };

	parallel_for(count, count, lay_out, &walk);
	cut_into_pieces(&walk);
	parallel_for(count, walk.pieces.len, merge_piece, &walk);
	for (size_t i = 0; i < count; i++)
		flat_tree_free(&walk.trees[i]);
	free(walk.trees);
	join_pieces(&walk);
	vec_free(&walk.pieces);
}
