/* SPDX-License-Identifier: GPL-2.0 */
/* From a live session to perf.data. */
#ifndef PROFRING_CAPTURE_RECORDER_RECORDER_H
#define PROFRING_CAPTURE_RECORDER_RECORDER_H

#include "capture/archive/archive.h"
#include "capture/session/session.h"

struct event_tally {
	u64 lost, throttled;
};

/* What one finished file holds. */
struct file_summary {
	const char *name;
	const struct recording *recording;
	u64 bytes, samples;
	/* For each event. */
	const struct event_tally *events;
	/* Those that came up after the session's start. */
	const struct warnings *warnings;
};

/* When to begin the next file. All zero for a single file. */
struct switch_options {
	/* At each snapshot: SIGUSR2, or a producer's trigger. */
	bool on_snapshot;
	u64 bytes, nanoseconds;
	/* How many finished files to keep; 0 for all. */
	u64 max_files;
};

bool recorder_switches(const struct switch_options *switching);

struct recorder_options {
	/* Or "-". */
	const char *path;
	/* zstd's level, or 0. */
	int compression;
	/* Store each user stack as a call chain. The session must copy stacks. */
	bool unwind;
	/* The recording ends when its files come to this many bytes; 0 for no limit. */
	u64 max_size;
	struct archive_options archive;
	struct switch_options switching;
	/* Called from the thread that writes. */
	void (*finished)(const struct file_summary *summary);
};

struct recorder;

/**
 * recorder_new() - prepare to record @session, which is open and not yet started
 * @live: what @session was opened with
 *
 * No existing file is touched yet.
 */
struct recorder *recorder_new(struct session *session, const struct session_options *live,
			      const struct recorder_options *options, struct warnings *warnings,
			      struct error *err);
void recorder_free(struct recorder *recorder);

/* The descriptor of the pipe or device that is written to, or -1 for a file. */
int recorder_stream(const struct recorder *recorder);

/*
 * Records a session that has started, to its end. After a failure the file is still readable. The
 * warnings so far go into every file, and the caller has shown them.
 */
int recorder_run(struct recorder *recorder, struct error *err);

/* Does for the finished recording at @path what --embed-symbols does. It grows by @added bytes. */
int recording_embed_symbols(const char *path, u64 *added, struct warnings *warnings,
			    struct error *err);

#endif
