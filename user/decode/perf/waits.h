/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The events of --off-cpu. A sample's period is a wait in nanoseconds, and its time is when the
 * wait ended.
 */
#ifndef PROFRING_DECODE_PERF_WAITS_H
#define PROFRING_DECODE_PERF_WAITS_H

#include "decode/perf/sample.h"

#define BLOCKED_EVENT "offcpu-time"
#define RUNNABLE_EVENT "runqueue-time"
#define WAKER_EVENT "waker-time"

enum wait_kind {
	WAIT_NONE,
	/* From blocking until the wake-up. */
	WAIT_BLOCKED,
	/* From a wake-up, a preemption or the thread's birth until it has a CPU. */
	WAIT_RUNNABLE,
	/* A WAIT_BLOCKED again, as a sample of its waker. It is no part of the waker's own time. */
	WAIT_WAKER,
	NR_WAIT_KINDS,
};

/* Bits of the field "cut": the wait was longer than the sample's period. */
enum {
	WAIT_BEGAN_EARLIER = 1,
	WAIT_GOES_ON = 2,
};

static inline enum wait_kind wait_kind(const struct event *event)
{
	if (!strcmp(event->name, BLOCKED_EVENT))
		return WAIT_BLOCKED;
	if (!strcmp(event->name, RUNNABLE_EVENT))
		return WAIT_RUNNABLE;
	return strcmp(event->name, WAKER_EVENT) != 0 ? WAIT_NONE : WAIT_WAKER;
}

/* The event of "perf record --off-cpu". */
static inline bool is_perf_offcpu(const struct event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       event->attr.config == PERF_COUNT_SW_BPF_OUTPUT &&
	       !strcmp(event->name, BLOCKED_EVENT);
}

static inline u64 wait_start(const struct sample *wait)
{
	return wait->time - min(wait->time, wait->period);
}

#endif
