// SPDX-License-Identifier: GPL-2.0
#include "capture/events/holder.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/options/system.h"

/* Fewer take a second or two, which is not worth a process that keeps their modules loaded. */
#define MANY_TRACEPOINTS 64

/*
 * A probe is never optional, and must not be held: it could not be removed. A direct tracepoint has
 * no counter, and one would only slow its hits.
 */
static bool is_held(const struct planned *event)
{
	return event->desc.source == SOURCE_TRACEPOINT && event->optional && !event->desc.direct;
}

/* Runs after a fork of a program that may have threads, and so makes only system calls. */
static __attribute__((noreturn)) void hold(const struct event_plan *plan, int session)
{
	struct rlimit files;
	char byte = 0;

	setsid();
	prctl(PR_SET_NAME, "profring-holder");
	dup2(session, STDIN_FILENO);
	close_range(STDIN_FILENO + 1, ~0U, 0);
	if (chdir("/") || getrlimit(RLIMIT_NOFILE, &files))
		_exit(1);
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
	vec_for_each(event, &plan->events) {
		struct perf_event_attr attr = { .size = PERF_ATTR_SIZE,
						.type = PERF_TYPE_TRACEPOINT,
						.config = event->desc.config,
						.disabled = 1 };

		if (is_held(event))
			open_counter(&attr, 0, -1, -1);
	}
	send(STDIN_FILENO, &byte, 1, MSG_NOSIGNAL);
	_exit(TEMP_FAILURE_RETRY(read(STDIN_FILENO, &byte, 1)) != 0);
}

int holder_start(const struct event_plan *plan)
{
	size_t count = 0;
	int ends[2];
	pid_t child;
	char byte;

	vec_for_each(event, &plan->events)
		count += is_held(event);
	if (count < MANY_TRACEPOINTS || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return 0;
	child = _Fork();
	if (!child && !_Fork())
		hold(plan, ends[1]);
	if (!child)
		_exit(0);
	close(ends[1]);
	if (child > 0)
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	if (TEMP_FAILURE_RETRY(read(ends[0], &byte, 1)) == 1)
		return ends[0];
	close(ends[0]);
	return 0;
}
