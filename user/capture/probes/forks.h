/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeping uprobes in processes that fork. A parent and a child with the same counters trade them at
 * a context switch, and when one of the two exits, the kernel takes the uprobes out of the other.
 */
#ifndef PROFRING_CAPTURE_PROBES_FORKS_H
#define PROFRING_CAPTURE_PROBES_FORKS_H

#include <sys/types.h>

#include "base/vec.h"

struct guard_counter {
	pid_t tid;
	int fd;
};

/* Counters that stop the trading. Zeroed, there are none. */
struct fork_guards {
	VEC(struct guard_counter) counters;
	size_t at_pruning;
	/* The kernel cannot guard a thread's descendants, so each new thread needs fork_guards_add(). */
	bool one_by_one;
};

void fork_guards_add(struct fork_guards *guards, pid_t tid);
void fork_guards_free(struct fork_guards *guards);

#endif
