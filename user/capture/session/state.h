/* SPDX-License-Identifier: GPL-2.0 */
/* What a session is made of, for the files that implement capture/session/session.h. */
#ifndef PROFRING_CAPTURE_SESSION_STATE_H
#define PROFRING_CAPTURE_SESSION_STATE_H

#include "capture/session/command.h"
#include "capture/offcpu/offcpu.h"
#include "capture/session/pause.h"
#include "capture/backend/perf-ops.h"
#include "capture/session/synthesize.h"

enum phase {
	PHASE_RUNNING,
	/* The events are off, and the rings still hold something. */
	PHASE_DRAINING,
	PHASE_OVER,
};

struct session {
	const struct session_options *options;
	struct warnings *warnings;
	struct event_plan plan;
	struct recording recording;
	struct command command;
	/* The first back end has the plan's events. */
	VEC(struct backend *) backends;
	/*
	 * The source of process records, which is among @backends. NULL for a reader of producers
	 * who may not use perf_event_open.
	 */
	struct perf *perf;
	struct offcpu *offcpu;
	struct pause pause;

	/*
	 * Process records are wanted for the whole system, or else for @processes and their
	 * children.
	 */
	bool watches_all;
	/* Some event has user addresses. */
	bool mappings;
	struct pid_set processes;
	/* Lets another thread list @processes. */
	pthread_mutex_t processes_lock;
	u32 processes_at_pruning;
	struct strings modules;
	u64 uevents;
	struct synthesizer synthesizer;
	/* Records from /proc, for the next round or in the present one. */
	struct buffer described;
	u64 lost_process_records;

	/* An eventfd, which session_stop() and session_snapshot() write after setting their flag. */
	int wake_fd;
	bool stop_asked, snapshot_asked;

	/* The rings of process records come last, from @first_process_ring on. */
	struct pollfds polled;
	size_t first_process_ring;
	enum phase phase;
	/* The rings have been marked at @marked_at, and some marked records are still to come. */
	bool behind;
	/* At the mark, some loss was waiting for room in a ring. */
	bool loss_pending;
	/* A CPU does not answer, so perf's counters must not be touched. */
	bool hung;
	/* How many of the plan's events the rounds have announced. */
	size_t announced;
	/* A round is out, and its memory not yet given back. */
	bool holding;
	u64 marked_at, deadline, next_tick, next_module_scan, processes_muted_until, settled;
	struct extents extents;
};

/* Describes the kernel and the processes that are watched, as of @time. */
void synthesize_running(struct session *session, u64 time);

/* Adds the processes that are watched to @pids, unless all are. */
void list_followed(struct session *session, struct pid_list *pids);

/* Follows the forks and the loss in @extents, which holds one round's process records. */
void follow_processes(struct session *session, const struct extents *extents);

/* Describes the modules that have been loaded since the last look. */
void follow_modules(struct session *session);

#endif
