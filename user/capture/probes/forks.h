/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeping uprobes in processes that fork. A parent and a child with the same counters trade them at
 * a context switch, and when one of the two exits, the kernel takes the uprobes out of the other.
 */
#ifndef PROFRING_CAPTURE_PROBES_FORKS_H
#define PROFRING_CAPTURE_PROBES_FORKS_H

#include <sys/types.h>

#include "decode/perf/records.h"

struct guard_counter {
	pid_t tid;
	int fd;
	u64 opened_at;
	/* The uprobe's tracepoint, or 0. */
	u64 uprobe;
};

/* Counters that stop the trading. Zeroed, there are none. */
struct fork_guards {
	VEC(struct guard_counter) counters;
	/* The tracepoints of the session's uprobes. */
	VEC(u64) uprobes;
	size_t at_pruning;
	/* The kernel cannot guard a thread's descendants, so each new thread needs fork_guards_follow(). */
	bool one_by_one;
};

/* For a thread that is about to get the uprobes' counters. */
void fork_guards_add(struct fork_guards *guards, pid_t tid);

/* For a thread that has inherited them. False if some process may have been without its uprobes. */
bool fork_guards_follow(struct fork_guards *guards, const struct task_record *fork);

/* Closes the counters of the uprobe @id, and opens no more. */
void fork_guards_drop(struct fork_guards *guards, u64 id);

void fork_guards_free(struct fork_guards *guards);

#endif
