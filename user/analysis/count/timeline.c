// SPDX-License-Identifier: GPL-2.0
/* Joining the inputs' times into one axis, and choosing the width of its slots. */
#include "analysis/count/timeline.h"

#include "base/search.h"

/* Up to this many samples, each keeps its own time. */
#define MAX_SINGLE_SAMPLES 100000
#define MAX_SLOTS 1000
/* A browser's numbers are exact up to here, which is 104 days. */
#define MAX_EXACT_LENGTH (1ULL << 53)

void timeline_add(struct timeline *timeline, u64 first_time, u64 last_time)
{
	if (first_time <= last_time)
		vec_push(&timeline->intervals,
			 { .start = first_time, .end = last_time + (last_time < U64_MAX) });
}

static int by_start(const void *left, const void *right)
{
	const struct interval *a = left, *b = right;

	return compare(a->start, b->start);
}

/* Widens the intervals to whole slots, and makes one of those that then touch. */
static void join_intervals(struct timeline *timeline, u64 quantum)
{
	struct interval *last = NULL;
	size_t kept = 0;

	timeline->quantum = quantum;
	timeline->length = 0;
	vec_for_each(interval, &timeline->intervals) {
		u64 start = interval->start - interval->start % quantum, end = interval->end;

		end += min((quantum - end % quantum) % quantum, U64_MAX - end);
		if (!last || start > last->end) {
			last = &timeline->intervals.items[kept++];
			*last = (struct interval){ start, end, timeline->length };
		}
		last->end = max(last->end, end);
		timeline->length = last->position + (last->end - last->start);
	}
	timeline->intervals.len = kept;
}

u64 timeline_round(u64 least)
{
	u64 power = 1;

	while (5 * power < least)
		power *= 10;
	if (power >= least)
		return power;
	return 2 * power >= least ? 2 * power : 5 * power;
}

void timeline_settle(struct timeline *timeline, u64 nr_samples)
{
	vec_sort(&timeline->intervals, by_start);
	join_intervals(timeline, 1);
	if (nr_samples > MAX_SINGLE_SAMPLES || timeline->length > MAX_EXACT_LENGTH)
		join_intervals(timeline, timeline_round(timeline->length / MAX_SLOTS));
}

/* The last interval that begins at or before @value, or else the first. */
static const struct interval *find_interval(const struct timeline *timeline, u64 value,
					    bool by_position)
{
	const struct interval *all = timeline->intervals.items;

	if (!timeline->intervals.len)
		return all;
	return all + count_leading(i, timeline->intervals.len - 1,
				   (by_position ? all[i + 1].position : all[i + 1].start) <= value);
}

u64 timeline_position(const struct timeline *timeline, u64 time)
{
	const struct interval *interval = find_interval(timeline, time, false);

	if (!timeline->intervals.len)
		return 0;
	return interval->position +
	       (min(max(time, interval->start), interval->end) - interval->start);
}

u64 timeline_time(const struct timeline *timeline, u64 position)
{
	const struct interval *interval = find_interval(timeline, position, true);

	return timeline->intervals.len ? interval->start + (position - interval->position) : 0;
}
