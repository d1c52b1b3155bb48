// SPDX-License-Identifier: GPL-2.0
#include "analysis/hist/flat-tree.h"

/* By twig. */
struct plot {
	u32 size;
	/* Where it goes, and where its next child does. */
	u32 at, next;
};

static u64 *frame_orders(const struct share *share)
{
	const struct worker *worker = share->worker;
	u64 *orders = xcalloc(worker->frames.len, sizeof(*orders));

	for (u32 i = 0; i < worker->frames.len; i++) {
		const struct frame *frame = &worker->frames.items[i];
		u32 row = frame->row == NO_INDEX ? NO_INDEX : share->row_of[frame->row];

		orders[i] = (u64)frame->place.site->index << 32 | row;
	}
	return orders;
}

/* Children come after their parents, so one pass backward does it. Returns the total. */
static u32 measure(const struct worker *worker, struct plot *plots)
{
	u32 total = 0;

	for (u32 i = worker->twigs.len; i--;) {
		const struct twig *twig = &worker->twigs.items[i];

		plots[i].size += plots[i].size || twig->self.samples;
		*(twig->parent == NO_INDEX ? &total : &plots[twig->parent].size) += plots[i].size;
	}
	return total;
}

static void place_limbs(struct grove *grove, const struct share *share, struct plot *plots)
{
	const struct worker *worker = share->worker;
	u64 *orders = frame_orders(share);
	u32 next_root = 0;

	for (u32 i = 0; i < worker->twigs.len; i++) {
		const struct twig *twig = &worker->twigs.items[i];
		u32 *next = twig->parent == NO_INDEX ? &next_root : &plots[twig->parent].next;
		struct limb limb = { .self = twig->self, .size = plots[i].size };

		if (!limb.size)
			continue;
		if (twig->parent == NO_INDEX) {
			const struct root_key *root = &worker->roots.items[twig->frame].key;

			limb.order = root->histogram << 32 | root->task->index;
		} else {
			limb.order = orders[twig->frame];
		}
		plots[i].at = *next;
		plots[i].next = *next + 1;
		*next += limb.size;
		grove->limbs[plots[i].at] = limb;
	}
	free(orders);
}

/* A counting sort by limb. */
static void place_slices(struct grove *grove, struct worker *worker, const struct plot *plots)
{
	table_for_each(slice, &worker->slices) {
		slice->twig = plots[slice->twig].at;
		grove->limbs[slice->twig].first_slice++;
	}
	for (u32 i = 0; i < grove->len; i++)
		grove->limbs[i + 1].first_slice += grove->limbs[i].first_slice;
	grove->slices = xcalloc(worker->slices.len, sizeof(*grove->slices));
	prefault(grove->slices, worker->slices.len * sizeof(*grove->slices));
	table_for_each(slice, &worker->slices)
		grove->slices[--grove->limbs[slice->twig].first_slice] =
			(struct slice){ slice->twig, slice->slot, slice->count };
}

void grove_init(struct grove *grove, const struct share *share)
{
	struct worker *worker = share->worker;
	struct plot *plots = xcalloc(worker->twigs.len, sizeof(*plots));

	prefault(plots, worker->twigs.len * sizeof(*plots));
	grove->len = measure(worker, plots);
	grove->limbs = xcalloc(grove->len + 1, sizeof(*grove->limbs));
	prefault(grove->limbs, grove->len * sizeof(*grove->limbs));
	place_limbs(grove, share, plots);
	table_free(&worker->twigs);
	place_slices(grove, worker, plots);
	table_free(&worker->slices);
	free(plots);
}

void grove_free(struct grove *grove)
{
	free(grove->limbs);
	free(grove->slices);
}
