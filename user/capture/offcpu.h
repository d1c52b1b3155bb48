/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Blocked time. A context switch gives a sample with the thread's stack, then a SWITCH record that
 * says whether it was preempted, and another when it runs again. This turns the three into one
 * sample, timed at the wait's end, whose period is the wait.
 */
#ifndef PROFRING_CAPTURE_OFFCPU_H
#define PROFRING_CAPTURE_OFFCPU_H

#include "capture/events/plan.h"
#include "capture/extents.h"

#define WAKING_TRACEPOINT "sched:sched_waking"

int offcpu_plan(struct event_plan *plan, const struct session_options *options,
		struct warnings *warnings, struct error *err);

struct offcpu;

/* @event is the one that samples context switches. */
struct offcpu *offcpu_new(const struct recording *recording, const struct event *event,
			  struct warnings *warnings);
void offcpu_free(struct offcpu *offcpu);

/**
 * offcpu_convert() - take the switches out of @extents, and put in the waits that have ended
 * @until: every switch before this time has been seen
 * @last: end the waits that still go on, at @until
 */
void offcpu_convert(struct offcpu *offcpu, struct extents *extents, u64 until, bool last);

#endif
