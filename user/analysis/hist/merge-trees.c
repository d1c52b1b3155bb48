// SPDX-License-Identifier: GPL-2.0
/*
 * The workers' call trees, walked together. The limbs that make one node are visited at once,
 * and their children sorted and grouped in turn, so the nodes come out merged and in order with
 * no table of all of them.
 */
#include "base/parallel.h"
#include "analysis/hist/flat-tree.h"

/* A limb that waits to become part of a node. */
struct shoot {

	u64 order;
	u32 grove, limb;
	u32 parent;
};

struct walk {
	const struct share *shares;
	struct grove *groves;
	/* The next to visit is the last. */
	VEC(struct shoot) shoots;
};

static void plant(struct walk *walk, u32 index)
{
	const struct grove *grove = &walk->groves[index];

	for (u32 root = 0; root < grove->len; root += grove->limbs[root].size)
		vec_push(&walk->shoots,
			 (struct shoot){ grove->limbs[root].order, index, root, NO_INDEX });
}

static void lay_out(void *context, size_t index)
{
	struct walk *walk = context;

	grove_init(&walk->groves[index], &walk->shares[index]);
}

static int last_first(const void *left, const void *right)
{
	return compare(((const struct shoot *)right)->order, ((const struct shoot *)left)->order);
}

static void sort_shoots(struct shoot *shoots, size_t count)
{
	if (count > 16) {
		qsort(shoots, count, sizeof(*shoots), last_first);
		return;
	}
	for (size_t i = 1; i < count; i++) {
		struct shoot shoot = shoots[i];
		size_t at = i;

		for (; at && shoots[at - 1].order < shoot.order; at--)
			shoots[at] = shoots[at - 1];
		shoots[at] = shoot;
	}
}

/* Merges a limb's slices into those of the last node, which begin at @first. */
static void add_slices(struct histogram *histogram, size_t first, const struct grove *grove,
		       u32 limb)
{
	for (u32 i = grove->limbs[limb].first_slice; i < grove->limbs[limb + 1].first_slice; i++) {
		const struct slice *slice = &grove->slices[i];
		size_t at = first;

		vec_reserve(&histogram->slices, 1);
		while (at < histogram->slices.len && histogram->slices.items[at].slot < slice->slot)
			at++;
		if (at == histogram->slices.len ||
		    histogram->slices.items[at].slot != slice->slot) {
			memmove(&histogram->slices.items[at + 1], &histogram->slices.items[at],
				(histogram->slices.len++ - at) * sizeof(struct slice));
			histogram->slices.items[at] =
				(struct slice){ .node = histogram->nodes.len, .slot = slice->slot };
		}
		count_add(&histogram->slices.items[at].count, slice->count);
	}
}

/* Makes a node of the last shoots, and puts their children in their place. */
static void grow_node(struct walk *walk, struct histogram *histogram)
{
	size_t end = walk->shoots.len, first = end - 1, first_slice = histogram->slices.len;
	struct shoot top = walk->shoots.items[first];
	struct node node = { .parent = top.parent, .what = top.order >> 32, .row = top.order };

	if (top.parent == NO_INDEX) {
		node.what = top.order;
		node.row = NO_INDEX;
	}
	while (first && walk->shoots.items[first - 1].order == top.order &&
	       walk->shoots.items[first - 1].parent == top.parent)
		first--;
	for (size_t i = first; i < end; i++) {
		struct shoot shoot = walk->shoots.items[i];
		const struct grove *grove = &walk->groves[shoot.grove];
		const struct limb *limbs = grove->limbs;
		u32 after = shoot.limb + limbs[shoot.limb].size;

		count_add(&node.self, limbs[shoot.limb].self);
		add_slices(histogram, first_slice, grove, shoot.limb);
		for (u32 child = shoot.limb + 1; child < after; child += limbs[child].size)
			vec_push(&walk->shoots, (struct shoot){ limbs[child].order, shoot.grove,
								child, histogram->nodes.len });
	}
	memmove(&walk->shoots.items[first], &walk->shoots.items[end],
		(walk->shoots.len - end) * sizeof(top));
	walk->shoots.len -= end - first;
	sort_shoots(&walk->shoots.items[first], walk->shoots.len - first);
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
	struct walk walk = { .shares = merge->shares.items };
	struct histogram *histogram = merge->report->histograms.items;

	walk.groves = xcalloc(merge->shares.len, sizeof(*walk.groves));
	parallel_for(merge->plan->jobs, merge->shares.len, lay_out, &walk);
	for (u32 i = 0; i < merge->shares.len; i++)
		plant(&walk, i);
	vec_sort(&walk.shoots, last_first);
	while (walk.shoots.len) {
		if (vec_last(&walk.shoots)->parent == NO_INDEX)
			histogram = &merge->report->histograms
					     .items[vec_last(&walk.shoots)->order >> 32];
		grow_node(&walk, histogram);
	}
	vec_for_each(each, &merge->report->histograms)
		sum_up(each);

	for (size_t i = 0; i < merge->shares.len; i++)
		grove_free(&walk.groves[i]);
	free(walk.groves);
	vec_free(&walk.shoots);
}
