// SPDX-License-Identifier: GPL-2.0
/*
 * The workers' call trees, walked together. The twigs that make one node are visited at once,
 * and their children sorted and grouped in turn, so the nodes come out merged and in order with
 * no table of all of them.
 */
#include "hist/merge.h"

/* Indexes of twigs, 0 for none: twig 0 is a root, so it is nobody's child. */
struct links {
	u32 child, sibling;
};

struct grove {
	const struct twig *twigs;
	struct links *links;
	/* By frame: its site's index above its row's. */
	u64 *orders;
	/* By twig: the first of its slices, plus one; by slice: the next of the same twig. */
	u32 *first_slice, *next_slice;
	const struct twig_slice *slices;
};

/* A twig that waits to become part of a node. */
struct shoot {
	/* Equal for the twigs of one node. For a root, its histogram above its task. */
	u64 order;
	u32 grove, twig;
	u32 parent;
};

struct walk {
	struct grove *groves;
	/* The next to visit is the last. */
	VEC(struct shoot) shoots;
};

static void link_slices(struct grove *grove, const struct worker *worker)
{
	grove->slices = worker->slices.items;
	grove->first_slice = xcalloc(worker->twigs.len, sizeof(u32));
	grove->next_slice = xcalloc(worker->slices.len, sizeof(u32));
	for (u32 i = 0; i < worker->slices.len; i++) {
		u32 *first = &grove->first_slice[grove->slices[i].twig];

		grove->next_slice[i] = *first;
		*first = i + 1;
	}
}

static void plant(struct walk *walk, u32 index, const struct share *share)
{
	const struct worker *worker = share->worker;
	struct grove *grove = &walk->groves[index];

	grove->twigs = worker->twigs.items;
	grove->links = xcalloc(worker->twigs.len, sizeof(*grove->links));
	grove->orders = xcalloc(worker->frames.len, sizeof(*grove->orders));
	for (u32 i = 0; i < worker->frames.len; i++) {
		const struct frame *frame = &worker->frames.items[i];

		grove->orders[i] = (u64)frame->place.site->index << 32 |
				   (frame->row == NO_INDEX ? NO_INDEX : share->row_of[frame->row]);
	}
	if (worker->slices.len)
		link_slices(grove, worker);

	/* Children come after their parents, so going backward finds the twigs that no sample is under. */
	for (u32 i = worker->twigs.len; i--;) {
		const struct twig *twig = &grove->twigs[i];

		if (!twig->self.samples && !grove->links[i].child)
			continue;
		if (twig->parent == NO_INDEX) {
			const struct root_key *root = &worker->roots.items[twig->frame].key;

			vec_push(&walk->shoots,
				 (struct shoot){ root->histogram << 32 | root->task->index, index,
						 i, NO_INDEX });
		} else {
			grove->links[i].sibling = grove->links[twig->parent].child;
			grove->links[twig->parent].child = i;
		}
	}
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

/* Merges a twig's slices into those of the last node, which begin at @first. */
static void add_slices(struct histogram *histogram, size_t first, const struct grove *grove,
		       u32 twig)
{
	for (u32 i = grove->first_slice ? grove->first_slice[twig] : 0; i;
	     i = grove->next_slice[i - 1]) {
		const struct twig_slice *slice = &grove->slices[i - 1];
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

		count_add(&node.self, grove->twigs[shoot.twig].self);
		add_slices(histogram, first_slice, grove, shoot.twig);
		for (u32 child = grove->links[shoot.twig].child; child;
		     child = grove->links[child].sibling)
			vec_push(&walk->shoots,
				 (struct shoot){ grove->orders[grove->twigs[child].frame],
						 shoot.grove, child, histogram->nodes.len });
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
	struct walk walk = { .groves = xcalloc(merge->shares.len, sizeof(*walk.groves)) };
	struct histogram *histogram = merge->report->histograms.items;

	for (u32 i = 0; i < merge->shares.len; i++)
		plant(&walk, i, &merge->shares.items[i]);
	vec_sort(&walk.shoots, last_first);
	while (walk.shoots.len) {
		if (vec_last(&walk.shoots)->parent == NO_INDEX)
			histogram = &merge->report->histograms
					     .items[vec_last(&walk.shoots)->order >> 32];
		grow_node(&walk, histogram);
	}
	vec_for_each(each, &merge->report->histograms)
		sum_up(each);

	for (size_t i = 0; i < merge->shares.len; i++) {
		free(walk.groves[i].links);
		free(walk.groves[i].orders);
		free(walk.groves[i].first_slice);
		free(walk.groves[i].next_slice);
	}
	free(walk.groves);
	vec_free(&walk.shoots);
}
