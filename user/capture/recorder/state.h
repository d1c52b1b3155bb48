/* SPDX-License-Identifier: GPL-2.0 */
/* What the recorder's two threads share. recorder.c drains the rings, and pieces.c writes. */
#ifndef PROFRING_CAPTURE_RECORDER_STATE_H
#define PROFRING_CAPTURE_RECORDER_STATE_H

#include "base/queue.h"
#include "capture/archive/dso-hits.h"
#include "capture/recorder/execs.h"
#include "capture/recorder/recorder.h"
#include "capture/recorder/writer.h"

/* How each buffer of the queue begins. The round's records follow. */
struct queued_round {
	size_t size;
	u64 settled;
	bool snapshot;
	/* The writer has asked for this round, to end a file with. */
	bool boundary;
};

/* What the file that is being written holds. */
struct tally {
	u64 samples, first_time, last_time;
	VEC(struct event_tally) events;
};

struct recorder {
	struct session *session;
	const struct session_options *live;
	const struct recorder_options *options;
	const struct recording *recording;
	struct warnings *warnings;
	struct queue queue;
	/* The draining thread's next buffer. */
	struct buffer filling;
	/* The writer asks for a boundary round by setting this. */
	bool boundary_wanted;
	/* The draining thread is on its way to that round. */
	bool boundary_marked;

	/* The rest is the writer's alone while it runs. */
	struct error failure;
	struct dso_hits *hits;
	struct execs execs;
	struct output_file output;
	struct writer *writer;
	struct tally tally;
	/* The warnings of the session's start, which hold for every file; and this file's others. */
	struct warnings standing, stored;
	/* Of the files that have been finished. */
	u32 nr_pieces;
	u64 earlier_samples, earlier_bytes;
	/* --max-size has been reached. */
	bool full;
	/* Some samples lose their copies of the stack, so all records are gathered in @unwound. */
	bool rewrites;
	struct buffer unwound, made;
	/* The next file's first records: what ran at @described_at, unless that is 0, and since. */
	struct buffer prologue;
	u64 described_at;
	/* The writer has had records since the last FINISHED_ROUND. */
	bool unmarked;
	u64 started_at, marked_at, flushed_at, switch_at;
	/* When to look again at JIT maps and command lines, if no round comes first. */
	u64 look_at;
	bool snapshot_asked;
	/* session_failure(), which the draining thread sets before it closes the queue. */
	int command_failure;
};

/* Opens the next file, which has no name yet. */
int piece_begin(struct recorder *recorder, struct error *err);

/* Writes the queue's rounds until it is closed, and finishes the last file. */
int pieces_write(struct recorder *recorder, struct error *err);

/* Why a recording that has run for @elapsed nanoseconds has no samples, and what to do. */
const char *explain_no_samples(const struct recorder *recorder, u64 elapsed);

#endif
