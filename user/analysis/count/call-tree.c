// SPDX-License-Identifier: GPL-2.0
/*
 * Counting in a worker's call tree, which is far larger than the cache. Each sample waits its turn
 * in a short queue, while the memory that it will touch is fetched.
 */
#include "analysis/count/call-tree.h"

/* How far above a new node to fetch: its parents are often new as well. */
#define LIKELY_NEW 6

static u32 add_node(struct call_tree *tree, u64 path, u32 parent, u32 frame)
{
	struct callchain_node *node = table_add(&tree->nodes, &path);

	node->parent = parent;
	node->frame = frame;
	return table_index(&tree->nodes, node);
}

u32 call_tree_root(struct call_tree *tree, const struct task_entry *task, u32 histogram)
{
	const struct root *root = table_add(&tree->roots, (&(struct root_key){ task, histogram }));
	u32 index = table_index(&tree->roots, root);

	return add_node(tree, hash_mix(0, index), NO_INDEX, index);
}

u32 call_tree_child(struct call_tree *tree, u32 parent, u32 frame)
{
	return add_node(tree, hash_mix(tree->nodes.items[parent].key, frame), parent, frame);
}

static void prefetch_entries(struct call_tree *tree, const struct pending_sample *pending)
{
	const struct path_frame *frames = pending->frames.items;

	if (tree->slices.len)
		table_prefetch_entry(&tree->slices, &pending->slice_key);
	if (table_prefetch_entry(&tree->nodes, &pending->path))
		return;
	for (size_t i = 1; i < min(pending->frames.len, LIKELY_NEW); i++)
		table_prefetch(&tree->nodes, &frames[pending->frames.len - 1 - i].path);
}

/* The node of the whole stack. If it is new, it is made after any that are missing above it. */
static u32 find_node(struct call_tree *tree, const struct pending_sample *pending)
{
	const struct path_frame *frames = pending->frames.items;
	size_t depth = pending->frames.len;
	struct callchain_node *node = NULL;
	u32 index = pending->root;

	for (; depth && !(node = table_find(&tree->nodes, &frames[depth - 1].path)); depth--) {
		if (depth > LIKELY_NEW)
			table_prefetch(&tree->nodes, &frames[depth - 1 - LIKELY_NEW].path);
	}
	if (node)
		index = table_index(&tree->nodes, node);
	for (; depth < pending->frames.len; depth++)
		index = add_node(tree, frames[depth].path, index, frames[depth].frame);
	return index;
}

static void count_pending(struct call_tree *tree, struct pending_sample *pending)
{
	struct slice *slice = &pending->slice;

	if (count_is_zero(slice->count))
		return;
	slice->node = find_node(tree, pending);
	count_add(&tree->nodes.items[slice->node].self, slice->count);
	if (tree->keeps_times) {
		struct node_slice *known = table_add(&tree->slices, &pending->slice_key);

		count_add(&slice->count, known->slice.count);
		known->slice = *slice;
	}
	slice->count = (struct count){};
}

void call_tree_count(struct call_tree *tree, u32 root, const struct path *path, struct slice slice)
{
	struct pending_sample *pending = &tree->pending[tree->next_pending++ % PENDING_SAMPLES];

	prefetch_entries(
		tree, &tree->pending[(tree->next_pending + PENDING_SAMPLES / 2) % PENDING_SAMPLES]);
	count_pending(tree, pending);

	pending->frames.len = 0;
	if (path->len)
		vec_append(&pending->frames, path->items, path->len);
	pending->root = root;
	pending->path = path->len ? vec_last(path)->path : tree->nodes.items[root].key;
	pending->slice = slice;
	table_prefetch(&tree->nodes, &pending->path);
	if (tree->keeps_times) {
		pending->slice_key = hash_mix(hash_mix(pending->path, slice.time), slice.spread);
		if (tree->slices.len)
			table_prefetch(&tree->slices, &pending->slice_key);
	}
}

void call_tree_finish(struct call_tree *tree)
{
	for (size_t i = 0; i < PENDING_SAMPLES; i++) {
		count_pending(tree, &tree->pending[i]);
		vec_free(&tree->pending[i].frames);
	}
}

void call_tree_free(struct call_tree *tree)
{
	table_free(&tree->nodes);
	table_free(&tree->roots);
	table_free(&tree->slices);
}
