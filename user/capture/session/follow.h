/* SPDX-License-Identifier: GPL-2.0 */
/* What is running, as records: at a session's start, and whenever the kernel's own fall short. */
#ifndef PROFRING_CAPTURE_SESSION_FOLLOW_H
#define PROFRING_CAPTURE_SESSION_FOLLOW_H

#include "capture/probes/probes.h"
#include "capture/backend/extents.h"
#include "capture/backend/synthesize.h"
#include "capture/events/plan.h"
#include "capture/session/command.h"

struct follower {
	const struct session_options *options;
	const struct event_plan *plan;
	const struct command *command;
	struct probes *probes;
	/* Every process is followed, and not only @processes and their children. */
	bool all;
	/* That includes those outside our pid namespace, whose records are dropped through @spare. */
	bool sees_outside;
	struct extents spare;
	/* Some event has user addresses. */
	bool mappings;
	struct pid_set processes;
	/* Lets another thread list @processes. */
	pthread_mutex_t lock;
	u32 processes_at_pruning;
	u64 lost_records;

	struct strings modules;
	/* The count of uevents when @modules was listed, and when that was. */
	u64 uevents, listed_at;

	struct synthesizer synthesizer;
	/* Records from /proc, for the next round or in the present one. */
	struct buffer described;
};

void follower_free(struct follower *follower);

/* Describes the kernel and the followed processes in @follower->described, as of time 0. */
void follower_start(struct follower *follower);

/* Describes the same through @synthesizer. Safe from another thread. */
void follower_describe(struct follower *follower, struct synthesizer *synthesizer);

/* Adds @follower->processes to @pids. */
void follower_list(struct follower *follower, struct pid_list *pids);

/* Follows the forks in one round's process records. @lost is how many were lost, in all rounds. */
void follow_processes(struct follower *follower, struct extents *extents, u64 lost);

/* Describes the followed processes again, as of now. */
void follower_refresh(struct follower *follower);

/*
 * Describes the modules that have been loaded since the last call, as of @time or later, and returns
 * that time. With @exact, it is known that they were loaded at @time.
 */
u64 follow_modules(struct follower *follower, u64 time, bool exact);

#endif
