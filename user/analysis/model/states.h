/* SPDX-License-Identifier: GPL-2.0 */
/* The three states of a thread, and the events that measure them. */
#ifndef PROFRING_ANALYSIS_MODEL_STATES_H
#define PROFRING_ANALYSIS_MODEL_STATES_H

#include "analysis/model/report.h"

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

/* Whether the event is a clock, or cycles that were sampled with -F. */
bool event_is_running_time(const struct event *event);

/* Whether the event measures running time, but was not sampled in the kernel. */
bool event_omits_kernel(const struct event *event);

/* The one event that stands for each state; NULL where there is none. */
struct clocks {
	const struct event *events[NR_STATES];
};

/* Running time is cpu-clock or task-clock, or else the cycles of a recording made with -F. */
struct clocks clocks_find(const struct report *report);
struct clocks clocks_of(const struct recording *recording);
enum thread_state clocks_state(const struct clocks *clocks, const struct event *event);

/* The time that @count stands for, in an event that has a state. */
u64 count_nanoseconds(const struct event *event, struct count count);

#endif
