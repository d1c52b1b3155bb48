/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Live records, from profring.ko or from perf_event_open:
 *
 *	session_open(), session_start(), session_next() until it returns 0, session_close()
 *
 * A session installs no signal handler. With a command it has a thread that only sleeps, and with
 * uprobes one that watches their files.
 */
#ifndef PROFRING_CAPTURE_SESSION_SESSION_H
#define PROFRING_CAPTURE_SESSION_SESSION_H

#include <poll.h>
#include <sys/types.h>

#include "capture/backend/synthesize.h"
#include "capture/backend/extents.h"
#include "capture/options/options.h"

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

/* Whether the events leave out the kernel, because this user may not sample it. */
bool session_user_only(const struct session *session);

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

/* Has the next round report the waits that go on, so that a file can end with it. */
void session_cut_waits(struct session *session);

/* Makes the next round come no later than @time. */
void session_due(struct session *session, u64 time);

/*
 * Sets a callback that adds the build id to each mapping found in /proc. The kernel's mappings have
 * the pid HOST_PID.
 */
void session_identify_with(struct session *session,
			   void (*identify)(void *context, struct mmap_record *mmap),
			   void *context);

/* Appends the records with which @session began, as of now. Safe from another thread. */
void session_synthesize(struct session *session, struct synthesizer *synthesizer);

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

/* After session_status(): the same, but 0 for a command that the session had to end. */
int session_failure(const struct session *session);

/* After the last round: whether a warning has told of a process that went on unrecorded. */
bool session_lost_track(const struct session *session);

/* After the last round: until when events were recorded, or 0 if that is not known. */
u64 session_until(const struct session *session);

/* Whether this process got @session through fork(). It may then only close it. */
bool session_inherited(const struct session *session);

/* Ends the command too, unless the session is inherited. Accepts NULL. */
void session_close(struct session *session);

#endif
