// SPDX-License-Identifier: GPL-2.0
/* What the workers counted for each event as a whole, and the samples that they had to leave out. */
#include "analysis/count/merge.h"
#include "analysis/count/values.h"

static void add_counts(const struct plan *plan, struct histogram *histogram,
		       struct event_counts *counts)
{
	count_add(&histogram->total, counts->total);
	count_add(&histogram->stacks, counts->stacks);
	for (size_t cut = CUT_NONE + 1; cut < NR_CUTS; cut++)
		count_add(&histogram->cuts[cut], counts->cuts[cut]);
	values_merge(plan, histogram, counts);
}

void merge_totals(struct merge *merge)
{
	struct report *report = merge->report;
	u64 strays = 0, branchless = 0;

	vec_for_each(result, &merge->results) {
		struct worker *worker = result->worker;

		for (size_t i = 0; i < worker->by_histogram.len; i++)
			add_counts(merge->plan, &report->histograms.items[i],
				   &worker->by_histogram.items[i]);
		report->samples += worker->samples;
		strays += worker->strays;
		branchless += worker->branchless;
	}
	if (strays)
		warnings_add(&report->warnings,
			     "%llu samples have an id that belongs to no event, and were left out",
			     strays);
	if (branchless)
		warnings_add(
			&report->warnings,
			"%llu samples have no branch stack, and were left out; --no-branch-stack counts them",
			branchless);
}
