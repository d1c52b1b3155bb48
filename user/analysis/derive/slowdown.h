/* SPDX-License-Identifier: GPL-2.0 */
/* Total time compared between two sets of runs, with the functions that account for the change. */
#ifndef PROFRING_ANALYSIS_DERIVE_SLOWDOWN_H
#define PROFRING_ANALYSIS_DERIVE_SLOWDOWN_H

#include "analysis/derive/accounting.h"

enum {
	OLD_RUNS,
	NEW_RUNS,
	NR_RUN_SETS
};

/* Times are in nanoseconds, and are means over the runs unless they say otherwise. */
struct run_set {
	/* Each input is one run. */
	VEC(u64) totals;
	double total, states[NR_STATES];
	/* Runnable time that is in neither, as it tells more of the machine than of the program. */
	double left_out;
	/* The variance that sampling gives one run's total. */
	double sampling_variance;
	struct clocks clocks;
	/* If not, no event measures time, and the first event's periods stand for running time. */
	bool counts_time;
	/* Holds the names. */
	struct report *report;
};

struct time_change {
	enum thread_state state;
	/* For a wait, @function is the program's own function that waited, and @dso is "". */
	const char *dso, *function;
	double times[NR_RUN_SETS];
};

struct slowdown {
	struct run_set sets[NR_RUN_SETS];
	/* The rise in total time, and how much of a rise or fall noise could explain. */
	double percent, noise_percent;
	/* The largest first, be it a rise or a fall. */
	VEC(struct time_change) changes;
};

/*
 * Compares the running and blocked time that @query's filters keep, and the runnable time too if
 * they name its event. Call slowdown_free() either way.
 */
int slowdown_measure(struct slowdown *slowdown, struct profile *const profiles[NR_RUN_SETS],
		     const struct query *query, struct error *err);
void slowdown_free(struct slowdown *slowdown);

/* "time", or the name of the event that stands for it. */
const char *slowdown_measure_name(const struct slowdown *slowdown);

static inline double time_change_size(const struct time_change *change)
{
	return change->times[NEW_RUNS] - change->times[OLD_RUNS];
}

static inline bool slowdown_exceeds(const struct slowdown *slowdown, double limit_percent)
{
	return slowdown->percent > limit_percent && slowdown->percent > slowdown->noise_percent;
}

#endif
