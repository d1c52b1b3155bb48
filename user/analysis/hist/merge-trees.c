// SPDX-License-Identifier: GPL-2.0
/*
 * The workers' call trees, walked together. The flat nodes that merge into one are visited at once,
 * and their children sorted and grouped in turn, so the nodes come out merged and in order with
 * no table of all of them.
 */
#include "analysis/hist/flat-tree.h"
#include "base/parallel.h"

/* A flat node that has yet to be merged. */
struct merge_cursor {
	u64 order;
	u32 tree, flat;
	u32 parent;
};

struct walk {
	const struct worker_result *results;
	struct flat_tree *trees;
	/* The next to visit is the last. */
	VEC(struct merge_cursor) cursors;
};

static void add_roots(struct walk *walk, u32 index)
{
	const struct flat_tree *tree = &walk->trees[index];

	for (u32 root = 0; root < tree->len; root += tree->nodes[root].size)
		vec_push(&walk->cursors,
			 (struct merge_cursor){ tree->nodes[root].order, index, root, NO_INDEX });
}

static void lay_out(void *context, size_t index)
{
	struct walk *walk = context;

	flat_tree_init(&walk->trees[index], &walk->results[index]);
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

static void add_slices(struct histogram *histogram, const struct flat_tree *tree, u32 flat)
{
	for (u32 i = tree->nodes[flat].first_slice; i < tree->nodes[flat + 1].first_slice; i++) {
		vec_push(&histogram->slices, tree->slices[i]);
		vec_last(&histogram->slices)->node = histogram->nodes.len;
	}
}

static int by_time(const void *left, const void *right)
{
	const struct slice *a = left, *b = right;

	return compare(a->time, b->time) ?: compare(a->spread, b->spread);
}

/* Sorts the slices from @first on, and adds up those of the same time. */
static void join_slices(struct histogram *histogram, size_t first)
{
	struct slice *slices = histogram->slices.items;
	size_t last = first;

	if (histogram->slices.len < first + 2)
		return;
	qsort(slices + first, histogram->slices.len - first, sizeof(*slices), by_time);
	for (size_t i = first + 1; i < histogram->slices.len; i++) {
		if (by_time(&slices[i], &slices[last]))
			slices[++last] = slices[i];
		else
			count_add(&slices[last].count, slices[i].count);
	}
	histogram->slices.len = last + 1;
}

/* Makes a node of the last cursors, and puts their children in their place. */
static void merge_node(struct walk *walk, struct histogram *histogram)
{
	size_t end = walk->cursors.len, first = end - 1, first_slice = histogram->slices.len;
	struct merge_cursor top = walk->cursors.items[first];
	struct node node = { .parent = top.parent, .what = top.order >> 32, .row = top.order };

	if (top.parent == NO_INDEX) {
		node.what = top.order;
		node.row = NO_INDEX;
	}
	while (first && walk->cursors.items[first - 1].order == top.order &&
	       walk->cursors.items[first - 1].parent == top.parent)
		first--;
	for (size_t i = first; i < end; i++) {
		struct merge_cursor cursor = walk->cursors.items[i];
		const struct flat_tree *tree = &walk->trees[cursor.tree];
		const struct flat_node *nodes = tree->nodes;
		u32 after = cursor.flat + nodes[cursor.flat].size;

		count_add(&node.self, nodes[cursor.flat].self);
		add_slices(histogram, tree, cursor.flat);
		for (u32 child = cursor.flat + 1; child < after; child += nodes[child].size)
			vec_push(&walk->cursors,
				 (struct merge_cursor){ nodes[child].order, cursor.tree, child,
							histogram->nodes.len });
	}
	memmove(&walk->cursors.items[first], &walk->cursors.items[end],
		(walk->cursors.len - end) * sizeof(top));
	walk->cursors.len -= end - first;
	sort_cursors(&walk->cursors.items[first], walk->cursors.len - first);
	join_slices(histogram, first_slice);
	node.total = node.self;
	node.end = histogram->nodes.len + 1;
	vec_push(&histogram->nodes, node);
}

static void sum_up(struct histogram *histogram)
{
	for (size_t i = histogram->nodes.len; i--;) {
		const struct node *node = &histogram->nodes.items[i];

		if (node->parent != NO_INDEX) {
			struct node *parent = &histogram->nodes.items[node->parent];

			count_add(&parent->total, node->total);
			parent->end = max(parent->end, node->end);
		}
	}
}

void merge_trees(struct merge *merge)
{
	struct walk walk = { .results = merge->results.items };
	struct histogram *histogram = merge->report->histograms.items;

	walk.trees = xcalloc(merge->results.len, sizeof(*walk.trees));
	parallel_for(merge->jobs, merge->results.len, lay_out, &walk);
	for (u32 i = 0; i < merge->results.len; i++)
		add_roots(&walk, i);
	vec_sort(&walk.cursors, last_first);
	while (walk.cursors.len) {
		if (vec_last(&walk.cursors)->parent == NO_INDEX)
			histogram = &merge->report->histograms
					     .items[vec_last(&walk.cursors)->order >> 32];
		merge_node(&walk, histogram);
	}
	vec_for_each(each, &merge->report->histograms)
		sum_up(each);

	for (size_t i = 0; i < merge->results.len; i++)
		flat_tree_free(&walk.trees[i]);
	free(walk.trees);
	vec_free(&walk.cursors);
}
