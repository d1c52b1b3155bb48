// SPDX-License-Identifier: GPL-2.0
/*
 * Counting in a worker's call tree, which is far larger than the cache. Each sample waits its turn
 * in a short queue, while the memory that it will touch is fetched.
 */
#include "analysis/hist/stack.h"

/* How far above a new twig to fetch: its parents are often new as well. */
#define LIKELY_NEW 6

static u64 leaf_path(const struct worker *worker, const struct leaf *leaf)
{
	return leaf->steps.len ? vec_last(&leaf->steps)->path : worker->twigs.items[leaf->root].key;
}

static void fetch_entries(struct worker *worker, const struct leaf *leaf)
{
	if (worker->slices.len)
		table_prefetch_entry(&worker->slices, &leaf->slice);
	if (table_prefetch_entry(&worker->twigs, &leaf->path))
		return;
	for (size_t i = 1; i < min(leaf->steps.len, LIKELY_NEW); i++)
		table_prefetch(&worker->twigs, &leaf->steps.items[leaf->steps.len - 1 - i].path);
}

/*
 * The twig of the whole stack, which is made, after those above it that are missing, if it is new.
 */
static u32 find_twig(struct worker *worker, const struct leaf *leaf)
{
	const struct step *steps = leaf->steps.items;
	size_t depth = leaf->steps.len;
	u32 index = leaf->root;
	struct twig *twig = NULL;

	for (; depth && !(twig = table_find(&worker->twigs, &steps[depth - 1].path)); depth--) {
		if (depth > LIKELY_NEW)
			table_prefetch(&worker->twigs, &steps[depth - 1 - LIKELY_NEW].path);
	}
	if (twig)
		index = table_index(&worker->twigs, twig);
	for (; depth < leaf->steps.len; depth++) {
		twig = table_add(&worker->twigs, &steps[depth].path);
		twig->parent = index;
		twig->frame = steps[depth].frame;
		index = table_index(&worker->twigs, twig);
	}
	return index;
}

static void count_leaf(struct worker *worker, struct leaf *leaf)
{
	u32 twig;

	if (!leaf->count.samples)
		return;
	twig = find_twig(worker, leaf);
	count_add(&worker->twigs.items[twig].self, leaf->count);
	if (worker->plan->gather & GATHER_TIMELINE) {
		struct twig_slice *slice = table_add(&worker->slices, &leaf->slice);

		slice->twig = twig;
		slice->slot = leaf->slot;
		count_add(&slice->count, leaf->count);
	}
	leaf->count.samples = 0;
}

void twigs_count(struct worker *worker, const struct visit *visit)
{
	const struct skimmed *all = &worker->job->scan->samples;
	struct leaf *leaf = &worker->leaves[worker->next_leaf++ % WAITING_LEAVES];

	fetch_entries(worker,
		      &worker->leaves[(worker->next_leaf + WAITING_LEAVES / 2) % WAITING_LEAVES]);
	count_leaf(worker, leaf);

	leaf->steps.len = 0;
	if (worker->stack.steps.len)
		vec_append(&leaf->steps, worker->stack.steps.items, worker->stack.steps.len);
	leaf->root = worker->stack.root;
	leaf->count = visit->count;
	leaf->path = leaf_path(worker, leaf);
	table_prefetch(&worker->twigs, &leaf->path);
	if (worker->plan->gather & GATHER_TIMELINE) {
		double share = (double)(visit->sample->time - all->first_time) /
			       ((double)(all->last_time - all->first_time) + 1);

		leaf->slot = (u32)min(share * TIMELINE_SLOTS, TIMELINE_SLOTS - 1.0);
		leaf->slice = hash_mix(leaf->path, leaf->slot);
		if (worker->slices.len)
			table_prefetch(&worker->slices, &leaf->slice);
	}
}

void twigs_finish(struct worker *worker)
{
	for (size_t i = 0; i < WAITING_LEAVES; i++) {
		count_leaf(worker, &worker->leaves[i]);
		vec_free(&worker->leaves[i].steps);
	}
}
