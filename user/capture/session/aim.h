/* SPDX-License-Identifier: GPL-2.0 */
/* The options that narrow what is sampled, and when, or add to what a sample holds. */
#ifndef PROFRING_CAPTURE_SESSION_AIM_H
#define PROFRING_CAPTURE_SESSION_AIM_H

#include "base/error.h"

/* For @delay: the events wait for the command "enable". */
#define DELAY_FOR_EVER U64_MAX

/* Zeroes are the defaults. */
struct aim_options {
	/* One cgroup for all events, or a comma-separated list with one for each. Or NULL. */
	char *cgroups;
	/* Each sample names its cgroup. */
	bool all_cgroups;
	/* The pids are a user's processes, and any that cannot be had is left out. */
	bool by_user;
	/* Attach to the descendants that the pids have already. */
	bool children;
	bool no_inherit;
	/* Leave out processes' command lines. */
	bool no_details;

	/* Nanoseconds before the events are enabled. */
	u64 delay;
	/* perf's "fifo:CONTROL[,ACK]" or "fd:CONTROL[,ACK]", or NULL. */
	const char *control;

	bool all_user, all_kernel;
	bool switch_events;
	/* PERF_SAMPLE_BRANCH_* bits. */
	u64 branches;
	/* Each sample's data address and source, and its weight. */
	bool data, weight;
};

struct event_plan;
struct session_options;

/* Adds the events of --off-cpu to @plan, and applies @options->aim to all of its events. */
int aim_plan(struct event_plan *plan, const struct session_options *options,
	     struct warnings *warnings, struct error *err);

#endif
