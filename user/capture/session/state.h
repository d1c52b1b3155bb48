/* SPDX-License-Identifier: GPL-2.0 */
/* What a session is made of, for the files that implement capture/session/session.h. */
#ifndef PROFRING_CAPTURE_SESSION_STATE_H
#define PROFRING_CAPTURE_SESSION_STATE_H

#include "capture/backend/backlog.h"
#include "capture/backend/perf-ops.h"
#include "capture/offcpu/offcpu.h"
#include "capture/session/amender.h"
#include "capture/session/control.h"
#include "capture/session/follow.h"
#include "capture/session/planner.h"
#include "capture/session/session.h"
#include "capture/session/setuid.h"
#include "capture/session/standby.h"
#include "capture/session/waiter.h"

enum phase {
	PHASE_RUNNING,
	/* The events are off, and the rings still hold something. */
	PHASE_DRAINING,
	PHASE_OVER,
};

/* How far the draining of the rings has come. */
struct rounds {
	enum phase phase;
	/* The rings have been marked at @marked_at, and some marked records are still to come. */
	bool behind;
	/* At the mark, some loss was waiting for room in a ring. */
	bool loss_pending;
	/* A CPU does not answer, so perf's counters must not be touched. */
	bool hung;
	/* A round is out, and its memory not yet given back. */
	bool holding;
	/* How many of the plan's events the rounds have announced. */
	size_t announced;
	u64 marked_at, next_module_scan, settled, stopped_at;
	struct extents extents;
	/* From uevents_open(), and the loads that it has told of in this round. */
	int uevents;
	struct words loads;
};

struct pause {
	bool paused;
	/* The end of -D, or 0. */
	u64 resume_at;
	/* By the events' indexes: since when --control has had it off, or 0. */
	VEC(u64) off_since;
	/* The LOST records that tell of those times, for the next round. */
	struct buffer gaps;
};

struct watched_cpu {
	u32 cpu;
	/* Of a folder that sysfs makes anew each time the CPU comes online. */
	u64 inode;
};

struct gone_thread {
	u64 key, time;
};

/* What is known of the targets and the CPUs, as they come and go. */
struct watch {
	/* The counters are of the whole system, on the CPUs in @chosen. */
	bool all;
	struct cpu_mask chosen;
	VEC(struct watched_cpu) cpus;
	TABLE(struct gone_thread) gone;
	u64 started_at, cgroups_checked_at, checked_at;
	bool all_gone;
	struct setuid_execs setuid;
	/* A process has gone on where the counters could not follow it. */
	bool escaped;
};

struct session {
	/* The process that opened the session. */
	pid_t owner;
	const struct session_options *options;
	struct warnings *warnings;
	struct event_plan plan;
	/* The probes that were defined for the plan. */
	struct probes *probes;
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
	/* NULL outside a pid namespace. */
	struct pid_map *pids;
	struct backlogs backlogs;
	struct amender amender;
	struct follower follower;
	struct watch watch;
	struct control control;
	struct pause pause;
	struct waiter waiter;
	struct rounds rounds;
	struct standby standby;
};

/* rounds.c: gives the waiter its descriptors. */
void list_polled(struct session *session);

/* pause.c: opens the descriptors of --control. */
int pause_open(struct session *session, struct error *err);

/* Starts the back ends. Under -D, their events stay off. */
int pause_start(struct session *session, struct error *err);

/* Lists the threads that the counters are attached to. */
void list_counted(struct session *session, struct stopped_threads *threads);

/* Calls @enable to turn events on, and tells --off-cpu what their threads were doing. */
int pause_resume(struct session *session, int (*enable)(struct session *, bool, struct error *),
		 struct error *err);

/* Obeys the commands of --control that have come, and the end of -D. */
int pause_serve(struct session *session, struct error *err);

/* Once the events have stopped: tells of those that --control had left off. */
void pause_end(struct session *session);
void pause_free(struct pause *pause);

/* watch.c: notes the CPUs, before any counter is opened on them. */
void watch_open(struct session *session);
void watch_free(struct watch *watch);

/* Takes the probes out of the files that are about to be written. It takes a session, and allocates nothing. */
void watch_writers(void *context);

/* Follows a cgroup that is made anew and a CPU that comes online, and tells of targets that go. */
void watch_targets(struct session *session, bool last);

/* Takes a round's process records, and tells of the programs that the kernel will not let us count. */
void watch_execs(struct session *session, struct extents *extents);

/* Takes them too, and tells of a library that has the name of one with probes. */
void watch_libraries(struct session *session, const struct extents *extents);

/* After the last round's process records: tells of what was missed as the targets exited. */
void watch_end(struct session *session);

#endif
