/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One worker's call trees, laid out depth first. Its nodes lie in the order that samples made them,
 * and a walk over them would wait on memory at every step; the passes that lay them out do not.
 */
#ifndef PROFRING_ANALYSIS_COUNT_FLAT_TREE_H
#define PROFRING_ANALYSIS_COUNT_FLAT_TREE_H

#include "analysis/count/merge.h"

struct flat_node {
	/*
	 * Equal in all the flat nodes that merge into one: the site above the row, or for a root
	 * the histogram above the task.
	 */
	u64 order;
	struct count self;
	/* The node and its descendants, which follow it. */
	u32 size;
	/* Its slices end where the next node's begin. */
	u32 first_slice;
};

struct flat_tree {
	/* One more than @len. Nodes that no sample is under are left out. */
	struct flat_node *nodes;
	u32 len;
	struct slice *slices;
};

/* Frees the worker's own nodes and slices. */
void flat_tree_init(struct flat_tree *tree, const struct worker_result *result);
void flat_tree_free(struct flat_tree *tree);

#endif
