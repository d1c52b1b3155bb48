// SPDX-License-Identifier: GPL-2.0
/* Laying a worker's call trees out depth first, in two passes over the nodes. */
#include "analysis/count/flat-tree.h"

/* One for each of the worker's nodes. */
struct layout_slot {
	u32 size;
	/* The index of the node in the flat tree, and of its next child. */
	u32 at, next;
};

static u64 *frame_orders(const struct worker_result *result)
{
	const struct worker *worker = result->worker;
	u64 *orders = xcalloc(worker->cache.frames.len, sizeof(*orders));

	for (u32 i = 0; i < worker->cache.frames.len; i++) {
		const struct hist_frame *frame = &worker->cache.frames.items[i];
		u32 row = frame->row == NO_INDEX ? NO_INDEX : result->row_of[frame->row];

		orders[i] = (u64)frame->node_site->index << 32 | row;
	}
	return orders;
}

/* Children come after their parents, so one pass backward does it. Returns the total. */
static u32 measure(const struct worker *worker, struct layout_slot *layout)
{
	u32 total = 0;

	for (u32 i = worker->tree.nodes.len; i--;) {
		const struct callchain_node *node = &worker->tree.nodes.items[i];

		layout[i].size += layout[i].size || !count_is_zero(node->self);
		*(node->parent == NO_INDEX ? &total : &layout[node->parent].size) += layout[i].size;
	}
	return total;
}

static void lay_out_nodes(struct flat_tree *tree, const struct worker_result *result,
			  struct layout_slot *layout)
{
	const struct worker *worker = result->worker;
	u64 *orders = frame_orders(result);
	u32 next_root = 0;

	for (u32 i = 0; i < worker->tree.nodes.len; i++) {
		const struct callchain_node *node = &worker->tree.nodes.items[i];
		u32 *next = node->parent == NO_INDEX ? &next_root : &layout[node->parent].next;
		struct flat_node flat = { .self = node->self, .size = layout[i].size };

		if (!flat.size)
			continue;
		if (node->parent == NO_INDEX) {
			const struct root_key *root = &worker->tree.roots.items[node->frame].key;

			flat.order = root->histogram << 32 | root->task->index;
		} else {
			flat.order = orders[node->frame];
		}
		layout[i].at = *next;
		layout[i].next = *next + 1;
		*next += flat.size;
		tree->nodes[layout[i].at] = flat;
	}
	free(orders);
}

/* A counting sort by node. */
static void lay_out_slices(struct flat_tree *tree, struct worker *worker,
			   const struct layout_slot *layout)
{
	table_for_each(each, &worker->tree.slices) {
		each->slice.node = layout[each->slice.node].at;
		tree->nodes[each->slice.node].first_slice++;
	}
	for (u32 i = 0; i < tree->len; i++)
		tree->nodes[i + 1].first_slice += tree->nodes[i].first_slice;
	tree->slices = xcalloc(worker->tree.slices.len, sizeof(*tree->slices));
	prefault(tree->slices, worker->tree.slices.len * sizeof(*tree->slices));
	table_for_each(each, &worker->tree.slices)
		tree->slices[--tree->nodes[each->slice.node].first_slice] = each->slice;
}

void flat_tree_init(struct flat_tree *tree, const struct worker_result *result)
{
	struct worker *worker = result->worker;
	struct layout_slot *layout = xcalloc(worker->tree.nodes.len, sizeof(*layout));

	prefault(layout, worker->tree.nodes.len * sizeof(*layout));
	tree->len = measure(worker, layout);
	tree->nodes = xcalloc(tree->len + 1, sizeof(*tree->nodes));
	prefault(tree->nodes, tree->len * sizeof(*tree->nodes));
	lay_out_nodes(tree, result, layout);
	table_free(&worker->tree.nodes);
	lay_out_slices(tree, worker, layout);
	table_free(&worker->tree.slices);
	free(layout);
}

void flat_tree_free(struct flat_tree *tree)
{
	free(tree->nodes);
	free(tree->slices);
}
