/* SPDX-License-Identifier: GPL-2.0 */
/* Building a profile's time axis, and moving between times and positions on the axis. */
#ifndef PROFRING_ANALYSIS_COUNT_TIMELINE_H
#define PROFRING_ANALYSIS_COUNT_TIMELINE_H

#include "analysis/model/timeline.h"

/* One input, from its first sample or the start of its earliest wait, to its last sample. */
void timeline_add(struct timeline *timeline, u64 first_time, u64 last_time);

/* After the last timeline_add(): joins the intervals, and chooses the quantum. */
void timeline_settle(struct timeline *timeline, u64 nr_samples);

/* The first of 1, 2, 5, 10, 20 and so on that is at least @least, which is below 2^63. */
u64 timeline_round(u64 least);

/* A time that no interval holds is given the position of the nearest edge. */
u64 timeline_position(const struct timeline *timeline, u64 time);

/* The inverse, for a @position below @timeline->length. */
u64 timeline_time(const struct timeline *timeline, u64 position);

/**
 * timeline_slot() - the time under which a sample is counted
 * @wait: how long it had lasted by @time, or 0 for a sample that is an instant
 * @spread: set for a wait that crosses from one slot into another
 *
 * A thread has at most one such wait for each slot, so they can all be kept as they are.
 *
 * Return: @time for a wait that is spread; otherwise the start of the sample's slot.
 */
static inline u64 timeline_slot(const struct timeline *timeline, u64 time, u64 wait, bool *spread)
{
	u64 start = time - min(wait, time), slot = start - start % timeline->quantum;

	*spread = time - slot > timeline->quantum;
	return *spread ? time : slot;
}

#endif
