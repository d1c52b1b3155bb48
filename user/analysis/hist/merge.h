/* SPDX-License-Identifier: GPL-2.0 */
/* From the workers' tables to a report's, in an order that no thread's luck has a say in. */
#ifndef PROFRING_ANALYSIS_HIST_MERGE_H
#define PROFRING_ANALYSIS_HIST_MERGE_H

#include "analysis/hist/worker.h"

/* A worker, and where each of its rows went: an index in its histogram's rows, or NO_INDEX. */
struct share {
	struct worker *worker;
	u32 *row_of, nr_rows;
};

struct merge {
	struct report *report;
	const struct plan *plan;
	struct catalog *catalog;
	VEC(struct share) shares;
};

/* In this order. The last two need the catalog published. */
void merge_rows(struct merge *merge);
void merge_unnamed(struct merge *merge);
void merge_hits(struct merge *merge);
void merge_trees(struct merge *merge);

#endif
