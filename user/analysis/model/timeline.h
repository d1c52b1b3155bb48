/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The time axis of a profile: the stretches that its inputs cover, laid end to end. The time
 * between two recordings takes no room, and recordings that overlap share their part of the axis.
 */
#ifndef PROFRING_ANALYSIS_MODEL_TIMELINE_H
#define PROFRING_ANALYSIS_MODEL_TIMELINE_H

#include "base/vec.h"

/* From @start up to, but without, @end. */
struct interval {
	u64 start, end;
	/* Where @start lies on the axis. */
	u64 position;
};

/* A zeroed timeline is empty. Free @intervals with vec_free(). */
struct timeline {
	/* In order and apart. Their ends are multiples of @quantum. */
	VEC(struct interval) intervals;
	/* Samples are counted in slots of this many nanoseconds; 1 in a small profile. */
	u64 quantum;
	u64 length;
};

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
