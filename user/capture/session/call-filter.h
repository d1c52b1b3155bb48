/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Drops the return of each call whose entry a filter rejects. The kernel cannot, and such a return
 * would end an earlier call in the same frame that longjmp() or an exception has left.
 */
#ifndef PROFRING_CAPTURE_SESSION_CALL_FILTER_H
#define PROFRING_CAPTURE_SESSION_CALL_FILTER_H

#include "base/table.h"
#include "decode/trace/probe-fields.h"

struct frame_key {
	/* The index of the event of the entries. */
	u32 event, pid;
	u64 position;
	/* The goroutine, or in the kernel the function, as each function there has its own return. */
	u64 owner;
};

/* An entry or a return. */
struct call_end {
	struct frame_key key;
	u64 time, caller, function;
	bool entry, passes, makes_tail_calls;
	/* Among the records of the round. */
	size_t index;
};

struct open_frames {
	TABLE(struct call_end) entries;
};

/* A zeroed filter is ready. */
struct call_filter {
	VEC(struct call_end) round;
	/* The latest entry of each frame that has not returned. */
	struct open_frames open;
};

/* Notes @sample. @end has its event and its index, and says whether it is an entry that passes. */
void call_filter_add(struct call_filter *filter, const struct call_fields *fields,
		     const struct sample *sample, struct call_end end);

/* Ends the round, and sets to NULL those of its @records that are to be dropped. */
void call_filter_run(struct call_filter *filter, const struct record **records);
void call_filter_free(struct call_filter *filter);

#endif
