/* SPDX-License-Identifier: GPL-2.0 */
/* Where threads' time went. Under --off-cpu, the three states add up to a thread's life. */
#ifndef PROFRING_ANALYSIS_DERIVE_ACCOUNTING_H
#define PROFRING_ANALYSIS_DERIVE_ACCOUNTING_H

#include "analysis/count/profile.h"

enum thread_state {
	STATE_RUNNING,
	STATE_RUNNABLE,
	STATE_BLOCKED,
	NR_STATES,
	STATE_NONE = NR_STATES,
};

/* "running", "runnable" and "blocked". */
extern const char *const state_names[NR_STATES];

/* Whether the event's period is in nanoseconds. */
bool event_counts_time(const struct event *event);

/* The one event that stands for each state; NULL where there is none. */
struct clocks {
	const struct event *events[NR_STATES];
};

/* Running time is cpu-clock or task-clock, or else the cycles of a recording made with -F. */
struct clocks clocks_find(const struct report *report);
enum thread_state clocks_state(const struct clocks *clocks, const struct event *event);

/* The time that @count stands for, in an event that has a state. */
u64 count_nanoseconds(const struct event *event, struct count count);

struct thread_time {
	struct {
		u32 pid, tid;
	} key;
	/* The name under which it spent the most time in one state, and that time. */
	const char *comm;
	u64 comm_time;
	u64 states[NR_STATES];
};

static inline u64 states_sum(const u64 states[NR_STATES])
{
	return states[STATE_RUNNING] + states[STATE_RUNNABLE] + states[STATE_BLOCKED];
}

struct accounts {
	struct clocks clocks;
	/* Of all the threads, without the idle task. */
	u64 states[NR_STATES];
	/* The longest first. */
	VEC(struct thread_time) threads;
	/* Holds the names. */
	struct report *report;
};

/* Adds up what @query's filters keep. Call accounts_free() either way. */
int accounts_build(struct accounts *accounts, struct profile *profile, const struct query *query,
		   struct error *err);
void accounts_free(struct accounts *accounts);

/* A question with @query's filters, for each row's own samples by @sort and nothing else. */
struct query query_for_rows(const struct query *query, const char *sort);

#endif
