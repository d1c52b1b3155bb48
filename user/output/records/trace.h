/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of the Trace Event export share. */
#ifndef PROFRING_OUTPUT_RECORDS_TRACE_H
#define PROFRING_OUTPUT_RECORDS_TRACE_H

#include "output/records/printer.h"

/* Processes of our own making, above any real pid. Each numbers its tracks from its pid up. */
#define LOSS_PID (1 << 23)
#define CPUS_PID (2 << 23)
#define SPANS_PID (3 << 23)
#define VALUES_PID (4 << 23)

static inline u64 track_key(u32 pid, u32 tid)
{
	return (u64)pid << 32 | tid;
}

/* Opens an event's object, which the caller closes. */
void trace_open(struct dump *dump, char phase, const char *name, u64 track, u64 time);

/* The same for a slice from @start to @end, and opens its "args" too. */
void trace_open_slice(struct dump *dump, const char *category, const char *name, u64 track,
		      u64 start, u64 end);

/* @what is "thread_name" or "process_name". */
void trace_name(struct dump *dump, const char *what, u64 track, u64 time, const char *name);

/* The thread that a CPU has run since @since. */
struct cpu_track {
	u64 key;
	u64 since;
	u32 tid;
	/* NULL until a switch has been seen, and after a loss. */
	char *comm;
};

/* Zeroed, it is empty. */
struct cpu_tracks {
	TABLE(struct cpu_track) cpus;
};

/* Takes any record. A sched_switch ends a slice on its CPU's track, which is drawn if @shown. */
void cpu_tracks_add(struct dump *dump, struct cpu_tracks *tracks, const struct item *item,
		    bool shown);
void cpu_tracks_free(struct cpu_tracks *tracks);

/* A track of the process "Spans", which holds spans that do not overlap. */
struct span_track {
	u32 number;
	u64 free_from;
};

/* The spans on a thread's own track that lie within no other, in time order. */
struct thread_spans {
	u64 key;
	VEC(struct time_interval) outermost;
};

/* Zeroed, it is empty. */
struct span_tracks {
	/* A queue from @first on, in the order in which the tracks became free. */
	VEC(struct span_track) queue;
	size_t first;
	u32 count;
	TABLE(struct thread_spans) threads;
	/* Stacks are drawn on the threads' tracks, so each thread has a second track for its spans. */
	bool beside_stacks;
};

/* Spans come in the order of their ends. */
void span_tracks_add(struct dump *dump, struct span_tracks *tracks, const struct span *span);
void span_tracks_free(struct span_tracks *tracks);

/* Adds a point to the counter of --value, if @format has that field. True if it has. */
bool trace_value(struct dump *dump, const struct event_format *format, const struct sample *sample);

#endif
