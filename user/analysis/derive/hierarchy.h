/* SPDX-License-Identifier: GPL-2.0 */
/* An event's rows as a tree, with a level for each sort key. */
#ifndef PROFRING_ANALYSIS_DERIVE_HIERARCHY_H
#define PROFRING_ANALYSIS_DERIVE_HIERARCHY_H

#include "analysis/model/report.h"

struct hierarchy_entry {
	/* The sums of the rows below it, with the cells of the first of them. */
	struct row row;
	/* The column that it stands for. */
	u32 level;
	/* Indexes of the entry above it, or NO_INDEX; and of the histogram's first row below it. */
	u32 parent, first_row;
};

struct hierarchy {
	VEC(struct hierarchy_entry) entries;
	/* The entries' indexes, depth first. Siblings are heaviest first, or by their ranges. */
	VEC(u32) order;
};

/* @histogram counts each row's own samples alone. */
void hierarchy_build(struct hierarchy *hierarchy, const struct report *report,
		     const struct histogram *histogram);
void hierarchy_free(struct hierarchy *hierarchy);

#endif
