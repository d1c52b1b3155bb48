/* SPDX-License-Identifier: GPL-2.0 */
/* How long the kernel held an event back for taking too many samples. */
#ifndef PROFRING_ANALYSIS_COUNT_THROTTLE_H
#define PROFRING_ANALYSIS_COUNT_THROTTLE_H

#include "decode/perf/records.h"

struct throttling {
	u64 times;
	/* Summed over the CPUs. A counter that was still held back at the end adds nothing. */
	u64 nanoseconds;
};

struct throttled_counter {
	/* A hash of the CPU and the stream id, which tells an inherited counter from its parent. */
	u64 key;
	/* 0 while the counter runs. */
	u64 since;
};

/* A zeroed struct throttles is empty. */
struct throttles {
	TABLE(struct throttled_counter) counters;
	VEC(struct throttling) by_event;
};

/* Takes a THROTTLE or UNTHROTTLE record. False if it is malformed. */
bool throttles_add(struct throttles *throttles, const struct recording *recording,
		   const struct record *record);

/* Adds what @event suffered to @sum. */
void throttles_sum(const struct throttles *throttles, const struct event *event,
		   struct throttling *sum);
void throttles_free(struct throttles *throttles);

#endif
