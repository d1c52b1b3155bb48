/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What threads are doing when --off-cpu begins, since one that never runs again gives no record.
 * All comes from /proc: no thread is stopped or woken.
 */
#ifndef PROFRING_CAPTURE_OFFCPU_BLOCKED_H
#define PROFRING_CAPTURE_OFFCPU_BLOCKED_H

#include <sys/types.h>

#include "decode/perf/recording.h"

struct stopped_thread {
	pid_t pid, tid;
	u32 cpu;
	/* With neither, it is running or runnable. */
	bool blocked, gone;
	/* In user space; 0 where they cannot be had. */
	u64 sp, ip;
	/* With its markers. It may be empty. */
	VEC(u64) chain;
};

struct stopped_threads {
	struct stopped_thread *items;
	size_t len, room;
};

/* Finds the chain of each thread that is blocked. This is slow, so it comes before the counters. */
void stopped_threads_unwind(struct stopped_threads *threads, const struct recording *recording);

/* Once the counters run: finds each thread's state, and drops a chain that no longer holds. */
void stopped_threads_confirm(struct stopped_threads *threads);

void stopped_threads_free(struct stopped_threads *threads);

#endif
