/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Live records, from profring.ko or from perf_event_open:
 *
 *	session_open(), session_start(), session_next() until it returns 0, session_close()
 *
 * A session installs no signal handler and starts no thread.
 */
#ifndef PROFRING_CAPTURE_SESSION_SESSION_H
#define PROFRING_CAPTURE_SESSION_SESSION_H

#include <poll.h>
#include <sys/types.h>

#include "base/parse.h"
#include "capture/session/aim.h"
#include "decode/perf/records.h"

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
	/* In place of a live session, one round of what the module's black box holds. */
	bool blackbox;
	/* The process is not ours, so RLIMIT_NOFILE stays as it is. */
	bool keep_file_limit;

	struct aim_options aim;

	bool system_wide;
	struct pid_list pids, tids;
	/* Empty for all. */
	struct cpu_mask cpus;
	/* An argv, or NULL. The command ends the session, and is the target if there is no other. */
	char *const *command;
	/* The command's standard output goes to standard error, as ours carries data. */
	bool command_to_stderr;

	/* In nanoseconds. */
	u64 duration;
	/* The longest that session_next() waits, in milliseconds. */
	u32 interval;
};

/* Whole records, back to back. */
struct extent {
	const void *data;
	size_t size;
};

/* What the rings held at one moment. It may be empty. */
struct round {
	/* Records that describe processes come first. Records are not in time order. */
	const struct extent *extents;
	size_t count;
	/* Later rounds hold no record older than this. U64_MAX in the last round. */
	u64 settled;
	/* A snapshot was asked for. Under @overwrite, only such a round has samples. */
	bool snapshot;
	/* Events have appeared: call session_update_recording() before taking the records. */
	bool new_events;
};

struct session;

/**
 * session_open() - set up rings and events, and fork the command, which waits
 * @options: outlives the session, as does @warnings
 */
struct session *session_open(const struct session_options *options, struct warnings *warnings,
			     struct error *err);

/**
 * session_start() - enable the events, and let the command run
 *
 * Return: 0 or a negative errno. If the command could not be run, session_status() is 126 or 127.
 */
int session_start(struct session *session, struct error *err);

/* Events, ids, tracing data and the host. Lives as long as @session. */
struct recording *session_recording(struct session *session);

/**
 * session_next() - give back the last round's memory, and wait for the next
 *
 * The last round has the LOST records that make delivered + lost = produced for each event.
 *
 * Return: 1, 0 once the last round has been handed out, or a negative errno.
 */
int session_next(struct session *session, struct round *round, struct error *err);

/* Gives back the last round's memory now, so that the rings have room sooner. */
void session_release(struct session *session);

/*
 * Appends the events that have appeared to the recording, and replaces its tracing data. No other
 * thread may be reading the recording, or be in session_next().
 */
void session_update_recording(struct session *session);

/* Whether session_next() has records ready, for which no descriptor will wake anyone. */
bool session_behind(const struct session *session);

/* Gives the descriptors that session_next() waits on, and their count. An fd may be -1. */
size_t session_fds(const struct session *session, const struct pollfd **fds);

/* Makes the next round come no later than @time. */
void session_due(struct session *session, u64 time);

/*
 * Sets a callback that adds the build id to each mapping found in /proc. The kernel's mappings have
 * the pid HOST_PID.
 */
void session_identify_with(struct session *session,
			   void (*identify)(void *context, struct mmap_record *mmap),
			   void *context);

/* Turns all events on or off. Process records go on. For the session's own thread. */
int session_enable(struct session *session, bool on, struct error *err);

/* The same for the events that match the glob @pattern. -ENOENT if none does. */
int session_enable_events(struct session *session, const char *pattern, bool on, struct error *err);

/*
 * Replaces the filter of those events that match @pattern and have its fields. A NULL @text removes
 * the filter.
 */
int session_set_filter(struct session *session, const char *pattern, const char *text,
		       struct error *err);

/* Whether a stop has been asked for, the time is up or the command has exited. Does not wait. */
bool session_ending(struct session *session);

/* Makes the next round the last. Safe in a signal handler and from another thread. */
void session_stop(struct session *session);

/* Makes the next round come at once. Safe from another thread. */
void session_wake(struct session *session);

/* Makes the next round a snapshot, at once. As safe as session_stop(). */
void session_snapshot(struct session *session);

/**
 * session_status() - end the command with SIGTERM if it still runs, and wait for it
 *
 * Return: its status as a shell gives it; 0 with no command, or if it died of our SIGTERM.
 */
int session_status(struct session *session);

/* Ends the command too. Accepts NULL. */
void session_close(struct session *session);

enum event_source {
	SOURCE_PRODUCER,
	SOURCE_HARDWARE,
	SOURCE_SOFTWARE,
	SOURCE_TRACEPOINT,
};

struct listed_event {
	char *name;
	enum event_source source;
};

struct event_list {
	struct listed_event *items;
	size_t len, room;
};

/*
 * The events that -e takes here, by source and then by name. @warnings gets why a source is
 * missing.
 */
void event_list_all(struct event_list *list, struct warnings *warnings);
void event_list_free(struct event_list *list);

#endif
