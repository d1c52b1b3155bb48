// SPDX-License-Identifier: GPL-2.0
/*
 * Counting in a worker's call tree, which is far larger than the cache. Each sample waits its turn
 * in a short queue, while the memory that it will touch is fetched.
 */
#include "analysis/count/stack.h"

/* How far above a new node to fetch: its parents are often new as well. */
#define LIKELY_NEW 6

static u32 add_node(struct worker *worker, u64 path, u32 parent, u32 frame)
{
	struct callchain_node *node = table_add(&worker->nodes, &path);

	node->parent = parent;
	node->frame = frame;
	return table_index(&worker->nodes, node);
}

u32 callchain_root(struct worker *worker, const struct known_task *task, u32 histogram)
{
	struct root_key key = { task, histogram };
	const struct root *root;
	u32 index;

	if (!(worker->plan->gather & GATHER_THREADS))
		key.task = catalog_task(worker->job->catalog, task->task.host, task->task.comm,
					NO_ID, NO_ID);
	root = table_add(&worker->roots, &key);
	index = table_index(&worker->roots, root);
	return add_node(worker, hash_mix(0, index), NO_INDEX, index);
}

u32 callchain_cut(struct worker *worker, u32 root, enum stack_cut cut)
{
	u32 frame = cut_frame(worker, cut);

	return add_node(worker, hash_mix(worker->nodes.items[root].key, frame), root, frame);
}

static void prefetch_entries(struct worker *worker, const struct pending_sample *pending)
{
	const struct stack_frame *frames = pending->frames.items;

	if (worker->slices.len)
		table_prefetch_entry(&worker->slices, &pending->slice_key);
	if (table_prefetch_entry(&worker->nodes, &pending->path))
		return;
	for (size_t i = 1; i < min(pending->frames.len, LIKELY_NEW); i++)
		table_prefetch(&worker->nodes, &frames[pending->frames.len - 1 - i].path);
}

/* The node of the whole stack. If it is new, it is made after any that are missing above it. */
static u32 find_node(struct worker *worker, const struct pending_sample *pending)
{
	const struct stack_frame *frames = pending->frames.items;
	size_t depth = pending->frames.len;
	struct callchain_node *node = NULL;
	u32 index = pending->root;

	for (; depth && !(node = table_find(&worker->nodes, &frames[depth - 1].path)); depth--) {
		if (depth > LIKELY_NEW)
			table_prefetch(&worker->nodes, &frames[depth - 1 - LIKELY_NEW].path);
	}
	if (node)
		index = table_index(&worker->nodes, node);
	for (; depth < pending->frames.len; depth++)
		index = add_node(worker, frames[depth].path, index, frames[depth].frame);
	return index;
}

static void count_pending(struct worker *worker, struct pending_sample *pending)
{
	struct slice *slice = &pending->slice;

	if (count_is_zero(slice->count))
		return;
	slice->node = find_node(worker, pending);
	count_add(&worker->nodes.items[slice->node].self, slice->count);
	if (worker->plan->gather & GATHER_TIMELINE) {
		struct node_slice *known = table_add(&worker->slices, &pending->slice_key);

		count_add(&slice->count, known->slice.count);
		known->slice = *slice;
	}
	slice->count = (struct count){};
}

void callchain_count(const struct hist_iter *iter)
{
	struct worker *worker = iter->worker;
	const struct stack *stack = &worker->stack;
	struct pending_sample *pending = &worker->pending[worker->next_pending++ % PENDING_SAMPLES];
	struct slice *slice = &pending->slice;

	prefetch_entries(
		worker,
		&worker->pending[(worker->next_pending + PENDING_SAMPLES / 2) % PENDING_SAMPLES]);
	count_pending(worker, pending);

	pending->frames.len = 0;
	if (stack->frames.len)
		vec_append(&pending->frames, stack->frames.items, stack->frames.len);
	pending->root = stack->root;
	pending->path = stack->frames.len ? vec_last(&stack->frames)->path :
					    worker->nodes.items[stack->root].key;
	slice->count = iter->count;
	table_prefetch(&worker->nodes, &pending->path);
	if (worker->plan->gather & GATHER_TIMELINE) {
		bool lasts = iter_event(iter)->wait && !iter_event(iter)->weighs_value;

		slice->time = timeline_slot(&worker->job->profile->timeline, iter->end,
					    lasts ? iter->count.period : 0, &slice->spread);
		pending->slice_key = hash_mix(hash_mix(pending->path, slice->time), slice->spread);
		if (worker->slices.len)
			table_prefetch(&worker->slices, &pending->slice_key);
	}
}

void callchain_finish(struct worker *worker)
{
	for (size_t i = 0; i < PENDING_SAMPLES; i++) {
		count_pending(worker, &worker->pending[i]);
		vec_free(&worker->pending[i].frames);
	}
}
