/* SPDX-License-Identifier: GPL-2.0 */
/* What a live session is asked to record, of whom and for how long. */
#ifndef PROFRING_CAPTURE_OPTIONS_OPTIONS_H
#define PROFRING_CAPTURE_OPTIONS_OPTIONS_H

#include <sys/types.h>

#include "base/parse.h"

/* Of a copy of the stack. A record's size is 16 bits. */
#define MAX_STACK_SIZE 65528

/* As a delay: the events wait for the command "enable". */
#define DELAY_FOR_EVER U64_MAX

enum backend_choice {
	BACKEND_AUTO,
	BACKEND_MODULE,
	BACKEND_PERF,
};

enum call_graph {
	CALL_GRAPH_NONE,
	CALL_GRAPH_FP,
	/* Registers and a copy of the user stack. */
	CALL_GRAPH_DWARF,
};

/* One -e. */
struct event_request {
	/* "cycles:u,sched:*", "{cycles,instructions}" and so on. */
	const char *list;
	/* In tracefs's filter syntax, for each event of @list that has fields; or NULL. */
	const char *filter;
	/* What the one event of @list is called in the recording, or NULL. */
	const char *name;
	/* The texts of --field, for each probe of @list. */
	struct words fields;
};

struct pid_list {
	pid_t *items;
	size_t len, room;
};

/* Zeroes are the defaults. With no target and no command, the whole system is the target. */
struct session_options {
	VEC(struct event_request) events;
	/* With no @events, take every producer's events rather than cycles. Both fall back on cpu-clock. */
	bool default_to_producers;
	u64 frequency, period;
	enum call_graph call_graph;
	u32 stack_size;
	/* Of each CPU's ring. Rounded up to a power of two. */
	u32 pages;
	enum backend_choice backend;
	/* Keep the newest records, and hand them out only at a snapshot and at the end. */
	bool overwrite;
	/* Add the event offcpu-time, whose period is the time for which a thread was blocked. */
	bool off_cpu;
	/* @events may name producers' events that do not exist yet. */
	bool wait_events;
	/* In place of a live session, one round of this enum box_part of the black box. */
	unsigned int blackbox;
	/* The process is not ours, so RLIMIT_NOFILE stays as it is. */
	bool keep_file_limit;

	/* What samples hold, and which are taken. */
	bool all_user, all_kernel, switch_events;
	/* PERF_SAMPLE_BRANCH_* bits. */
	u64 branches;
	/* Each sample's data address and source, its weight, and its cgroup. */
	bool data, weight, all_cgroups;
	/* Leave out processes' command lines. */
	bool no_details;

	bool system_wide;
	struct pid_list pids, tids;
	/* @pids are a user's processes, and any that refuses its counters is left out. */
	bool by_user;
	bool follow_children, no_inherit;
	/* One cgroup for all events, or a comma-separated list with one for each. Or NULL. */
	char *cgroups;
	/* Empty for all. */
	struct cpu_mask cpus;
	/* An argv, or NULL. The command ends the session, and is the target if there is no other. */
	char *const *command;
	/* The command's standard output goes to standard error, as ours carries data. */
	bool command_to_stderr;

	/* In nanoseconds: how long the session lasts, and how long its events stay off at first. */
	u64 duration, delay;
	/* perf's "fifo:CONTROL[,ACK]" or "fd:CONTROL[,ACK]", or NULL. */
	const char *control;
	/* The longest that session_next() waits, in milliseconds. */
	u32 interval;
};

static inline bool options_name_threads(const struct session_options *options)
{
	return options->pids.len || options->tids.len;
}

#endif
