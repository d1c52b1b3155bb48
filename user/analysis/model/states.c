// SPDX-License-Identifier: GPL-2.0
/* Finds the events of a recording that measure running, runnable and blocked time. */
#include "analysis/model/states.h"

#include "decode/perf/waits.h"

const char *const state_names[NR_STATES] = { "running", "runnable", "blocked" };

bool event_counts_time(const struct event *event)
{
	return attr_is_clock(&event->attr) || wait_kind(event) != WAIT_NONE;
}

/* A sample of cycles at a set frequency stands for one period of that frequency. */
static bool is_paced_cycles(const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	bool cycles = attr->type == PERF_TYPE_HARDWARE ?
			      (u32)attr->config == PERF_COUNT_HW_CPU_CYCLES :
			      strstr(event->name, "cycles/") != NULL;

	return cycles && attr->freq && attr->sample_freq;
}

static void clocks_add(struct clocks *clocks, const struct event *event)
{
	const struct event **running = &clocks->events[STATE_RUNNING];

	if (wait_kind(event) == WAIT_BLOCKED)
		clocks->events[STATE_BLOCKED] = event;
	else if (wait_kind(event) == WAIT_RUNNABLE)
		clocks->events[STATE_RUNNABLE] = event;
	else if (attr_is_clock(&event->attr) ? !*running || !attr_is_clock(&(*running)->attr) :
					       !*running && is_paced_cycles(event))
		*running = event;
}

bool event_is_running_time(const struct event *event)
{
	return attr_is_clock(&event->attr) || is_paced_cycles(event);
}

bool event_omits_kernel(const struct event *event)
{
	return event_is_running_time(event) && event->attr.exclude_kernel;
}

struct clocks clocks_find(const struct report *report)
{
	struct clocks clocks = {};

	vec_for_each(histogram, &report->histograms)
		clocks_add(&clocks, histogram->event);
	return clocks;
}

struct clocks clocks_of(const struct recording *recording)
{
	struct clocks clocks = {};

	vec_for_each(event, &recording->events)
		clocks_add(&clocks, *event);
	return clocks;
}

enum thread_state clocks_state(const struct clocks *clocks, const struct event *event)
{
	for (enum thread_state state = 0; state < NR_STATES; state++)
		if (clocks->events[state] == event)
			return state;
	return STATE_NONE;
}

u64 count_nanoseconds(const struct event *event, struct count count)
{
	if (event_counts_time(event) || !is_paced_cycles(event))
		return count.period;
	return (__uint128_t)count.samples * NSEC_PER_SEC / event->attr.sample_freq;
}
