/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One worker's call trees, laid out depth first. Twigs lie in the order that samples made them,
 * and to walk them so would wait on memory at every step; the passes that lay them out do not.
 */
#ifndef PROFRING_ANALYSIS_HIST_FLAT_TREE_H
#define PROFRING_ANALYSIS_HIST_FLAT_TREE_H

#include "analysis/hist/merge.h"

struct limb {
	/*
	 * Equal for the limbs of one node: its site above its row, or for a root its histogram
	 * above its task.
	 */
	u64 order;
	struct count self;
	/* It and its descendants, which follow it. */
	u32 size;
	/* Its slices end where the next limb's begin. */
	u32 first_slice;
};

struct grove {
	/* One more than @len. Twigs that no sample is under are left out. */
	struct limb *limbs;
	u32 len;
	struct slice *slices;
};

/* Frees the worker's own twigs and slices. */
void grove_init(struct grove *grove, const struct share *share);
void grove_free(struct grove *grove);

#endif
