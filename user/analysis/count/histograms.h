/* SPDX-License-Identifier: GPL-2.0 */
/* Which of a report's histograms each event of each input is counted in. */
#ifndef PROFRING_ANALYSIS_COUNT_HISTOGRAMS_H
#define PROFRING_ANALYSIS_COUNT_HISTOGRAMS_H

#include "analysis/count/keys.h"

struct histogram_slot {
	/* A string of the dictionary; and for a counter that one input has twice, its index. */
	u64 key[2];
	/* Its histogram, plus one; and the last input that had it, plus one. */
	u32 histogram, input;
	/* Of that input's first event of the name. */
	const struct perf_event_attr *first;
};

/* A zeroed struct histogram_map is empty. */
struct histogram_map {
	TABLE(struct histogram_slot) slots;
};

/* The index for an event of the input that @dictionary is at. Adds a histogram if need be. */
u32 histogram_for(struct histogram_map *map, struct report *report, struct dictionary *dictionary,
		  const struct keyed_event *keyed);

#endif
