// SPDX-License-Identifier: GPL-2.0
/* Opening the counters that keep a thread from trading its counters with its children. */
#include "capture/probes/forks.h"

#include <signal.h>
#include <unistd.h>

#include "base/clock.h"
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

static int open_guard(struct fork_guards *guards, u32 type, u64 config, pid_t tid)
{
	struct perf_event_attr attr = { .size = PERF_ATTR_SIZE,
					.type = type,
					.config = config,
					.sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID,
					.disabled = 1,
					.inherit = !guards->one_by_one };
	int fd;

	vec_reserve(&guards->counters, 1);
	fd = open_counter(&attr, tid, -1, -1);
	if (fd >= 0)
		vec_push(&guards->counters,
			 { tid, fd, monotonic_now(), type == PERF_TYPE_TRACEPOINT ? config : 0 });
	return min(fd, 0);
}

/*
 * From Linux 6.12, no thread trades an inherited counter that samples its own value. Before that,
 * a counter that is not inherited makes a thread's counters differ from its children's.
 */
void fork_guards_add(struct fork_guards *guards, pid_t tid)
{
	if (open_guard(guards, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, tid) == -EINVAL &&
	    !guards->one_by_one) {
		guards->one_by_one = true;
		open_guard(guards, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, tid);
	}
}

/* When @tid got its guard, or U64_MAX. */
static u64 guarded_since(const struct fork_guards *guards, pid_t tid)
{
	for (size_t i = guards->counters.len; i--;) {
		if (guards->counters.items[i].tid == tid)
			return guards->counters.items[i].opened_at;
	}
	return U64_MAX;
}

/*
 * A process may have traded its counters by now. A counter of its own for each uprobe keeps that
 * uprobe in the process, or puts it back, whoever exits with the inherited ones.
 */
bool fork_guards_follow(struct fork_guards *guards, const struct task_record *fork)
{
	u64 since;
	bool gone = false;

	if (!guards->one_by_one)
		return true;
	since = guarded_since(guards, (pid_t)fork->ptid);
	if (guards->counters.len > 2 * guards->at_pruning + LEAST_TO_PRUNE)
		forget_exited(guards);
	if (fork->tid != fork->pid) {
		fork_guards_add(guards, (pid_t)fork->tid);
		return true;
	}
	vec_for_each(id, &guards->uprobes)
		gone |= !!open_guard(guards, PERF_TYPE_TRACEPOINT, *id, (pid_t)fork->tid);
	return since < fork->time || !gone;
}

void fork_guards_drop(struct fork_guards *guards, u64 id)
{
	vec_for_each(counter, &guards->counters) {
		if (counter->uprobe != id)
			continue;
		close(counter->fd);
		counter->fd = -1;
	}
	for (size_t i = guards->uprobes.len; i--;) {
		if (guards->uprobes.items[i] == id)
			guards->uprobes.items[i] = guards->uprobes.items[--guards->uprobes.len];
	}
}

void fork_guards_free(struct fork_guards *guards)
{
	vec_for_each(counter, &guards->counters)
		close(counter->fd);
	vec_free(&guards->counters);
	vec_free(&guards->uprobes);
}
