/* SPDX-License-Identifier: GPL-2.0 */
/* Several events in one table: their rows, joined by name. */
#ifndef PROFRING_ANALYSIS_DERIVE_EVENT_GROUP_H
#define PROFRING_ANALYSIS_DERIVE_EVENT_GROUP_H

#include "analysis/model/report.h"

#define MAX_GROUP_SIZE 64

struct event_group {
	/* Neighbours among the report's histograms; the first leads. */
	const struct histogram *members;
	size_t size;
	/* @size for each line of the table: every member's row, or NULL. */
	VEC(const struct row *) rows;
};

/*
 * How many histograms from @leader on were recorded as a group. As in perf, a recording that has
 * no groups is taken for one.
 */
size_t event_group_size(const struct report *report, const struct histogram *leader);

/* Fills in the rows, heaviest first by the member @sort_member and then by the others. */
void event_group_join(struct event_group *group, const struct report *report, size_t sort_member);

#endif
