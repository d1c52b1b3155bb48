/* SPDX-License-Identifier: GPL-2.0 */
/* --fail-slower: whether one set of runs is slower than another, and in which functions. */
#ifndef PROFRING_ANALYSIS_DERIVE_SLOWDOWN_H
#define PROFRING_ANALYSIS_DERIVE_SLOWDOWN_H

#include "analysis/derive/accounting.h"
#include "analysis/derive/measure.h"
#include "base/strings.h"

/* Times are in nanoseconds, and are means over the runs. */
struct run_set {
	double states[NR_STATES];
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
	/* The rise, in percent, that fails. */
	double limit;
	struct run_set sets[NR_RUN_SETS];
	/* Each is judged apart. The first has the worst outcome, which is that of the whole. */
	VEC(struct measure) measures;
	/* Waits for a CPU are among the changes, and in the threads' time. */
	bool counts_runnable;
	/* The largest first, be it a rise or a fall. */
	VEC(struct time_change) changes;
	struct strings names;
};

/* Compares what @query's filters keep. Each input is one run. Call slowdown_free() either way. */
int slowdown_measure(struct slowdown *slowdown, struct profile *const profiles[NR_RUN_SETS],
		     const struct query *query, double limit, struct error *err);
void slowdown_free(struct slowdown *slowdown);

/* Fails if a run is cut short or failed, or if only some runs were sampled in the kernel. */
int runs_check(const struct report *old, const struct report *new, struct error *err);

/* The function that accounts for the most of the first measure's rise, or NULL. */
const struct time_change *slowdown_cause(const struct slowdown *slowdown);

static inline double time_change_size(const struct time_change *change)
{
	return change->times[NEW_RUNS] - change->times[OLD_RUNS];
}

#endif
