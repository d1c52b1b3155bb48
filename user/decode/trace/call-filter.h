/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Gives the return of a ucall or a kcall the verdict that a filter has given its entry. A return on
 * its own would end an earlier call in the same frame that longjmp() or an exception has left.
 */
#ifndef PROFRING_DECODE_TRACE_CALL_FILTER_H
#define PROFRING_DECODE_TRACE_CALL_FILTER_H

#include "base/table.h"
#include "decode/trace/probe-fields.h"

struct frame_key {
	/* The index of the event of the entries, which that of the returns follows. */
	u32 event, pid;
	u64 position;
	/* The goroutine, or in the kernel the function, as each function there has its own return. */
	u64 owner;
};

/* An entry or a return. */
struct call_end {
	struct frame_key key;
	u64 caller, ip, tail;
	bool entry, new_call, passes;
};

/* A zeroed filter is ready. */
struct call_filter {
	/* The latest record of each frame. */
	TABLE(struct call_end) frames;
	/* At this many, those that have returned are forgotten. */
	u32 most;
};

struct call_end call_entry_of(const struct call_fields *fields, const struct sample *sample,
			      bool passes);
struct call_end call_return_of(const struct call_fields *fields, const struct sample *sample,
			       bool passes);

/* Takes the ends in time order. A return whose entry is unknown keeps its own verdict. */
bool call_filter_passes(struct call_filter *filter, struct call_end end);
void call_filter_free(struct call_filter *filter);

#endif
