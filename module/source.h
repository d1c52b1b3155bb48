/* SPDX-License-Identifier: GPL-2.0 */
/* An event as one session records it, whether a producer or a kernel counter writes it. */
#ifndef _PROFRING_SOURCE_H
#define _PROFRING_SOURCE_H

#include <linux/perf_event.h>
#include <linux/profring_cursor.h>
#include <linux/xarray.h>

#include "filter.h"

/* Records that were lost, and the times of the first and the last. */
struct profring_gap {
	u64 count;
	u64 first_time;
	u64 last_time;
	u64 id;
	struct profring_gap *next;
};

/**
 * struct profring_tap - a source on one CPU
 * @stream: what the inline path uses
 * @source: the source
 * @gaps: loss for want of room, in the two banks that loss.c alternates between
 * @overwritten: loss by overwriting since the last snapshot
 * @counter: the counter of all tasks on this CPU, or NULL
 */
struct profring_tap {
	struct profring_stream stream;
	struct profring_source *source;
	struct profring_gap gaps[2];
	struct profring_gap overwritten;
	struct perf_event *counter;
};

/**
 * struct profring_source - an event in a session
 * @session: the session
 * @taps: its state on each CPU
 * @attr: what the reader asked for, checked and with nothing else set
 * @tests: the filter, or NULL
 * @entry: the producer's event, until the session stops; NULL for a counter
 * @threads: a counter's struct perf_event for each thread that it was attached to
 * @all_tasks: the counter is to be on every CPU that has a ring
 * @throttle_records: the reader asked for PERF_RECORD_THROTTLE
 * @core_kinds: of a hardware counter: 0 until known, 1, or 2 for more than one
 */
struct profring_source {
	struct profring_session *session;
	struct profring_tap __percpu *taps;
	struct perf_event_attr attr;
	struct profring_test *tests;
	struct profring_entry *entry;
	struct xarray threads;
	bool all_tasks;
	bool throttle_records;
	u8 core_kinds;
};

static inline struct profring_tap *profring_tap_of(struct profring_stream *stream)
{
	return container_of(stream, struct profring_tap, stream);
}

static inline bool profring_source_accepts(const struct profring_source *source, const void *raw,
					   size_t size)
{
	return !source->tests || profring_filter_accepts(source->tests, raw, size);
}

struct profring_ring;

struct profring_source *profring_source_create(struct profring_session *session,
					       const struct profring_add_event *request, u64 id);
int profring_source_connect(struct profring_source *source, struct profring_ring *ring);
void profring_source_start(struct profring_source *source);
void profring_source_stop(struct profring_source *source);
void profring_source_destroy(struct profring_source *source);

#endif /* _PROFRING_SOURCE_H */
