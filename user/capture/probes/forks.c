// SPDX-License-Identifier: GPL-2.0
/* Opening the counters that keep a thread from trading its counters with its children. */
#include "capture/probes/forks.h"

#include <signal.h>
#include <unistd.h>

#include "capture/options/system.h"

#define LEAST_TO_PRUNE 64

static void forget_exited(struct fork_guards *guards)
{
	size_t kept = 0;

	vec_for_each(counter, &guards->counters) {
		if (kill(counter->tid, 0) && errno == ESRCH)
			close(counter->fd);
		else
			guards->counters.items[kept++] = *counter;
	}
	guards->at_pruning = guards->counters.len = kept;
}

/*
 * From Linux 6.12, no thread trades an inherited counter that samples its own value. Before that,
 * a counter that is not inherited makes a thread's counters differ from its children's.
 */
void fork_guards_add(struct fork_guards *guards, pid_t tid)
{
	struct perf_event_attr attr = { .size = PERF_ATTR_SIZE,
					.type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_DUMMY,
					.sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID,
					.disabled = 1,
					.inherit = !guards->one_by_one };
	int fd;

	if (guards->one_by_one && guards->counters.len > 2 * guards->at_pruning + LEAST_TO_PRUNE)
		forget_exited(guards);
	vec_reserve(&guards->counters, 1);
	fd = open_counter(&attr, tid, -1, -1);
	if (fd == -EINVAL && attr.inherit) {
		guards->one_by_one = true;
		attr.inherit = 0;
		fd = open_counter(&attr, tid, -1, -1);
	}
	if (fd >= 0)
		vec_push(&guards->counters, { tid, fd });
}

void fork_guards_free(struct fork_guards *guards)
{
	vec_for_each(counter, &guards->counters)
		close(counter->fd);
	vec_free(&guards->counters);
}
