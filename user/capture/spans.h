/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The records of one round, gathered where they lie. On either back end every sample begins as
 * struct profring_sample does, and every other record ends in a struct trailer.
 */
#ifndef PROFRING_CAPTURE_SPANS_H
#define PROFRING_CAPTURE_SPANS_H

#include <linux/profring_abi.h>

#include "base/clock.h"
#include "capture/session.h"

struct trailer {
	u32 pid, tid;
	u64 time;
	u32 cpu, reserved;
	u64 id;
};

struct spans {
	struct span *items;
	size_t len, room;
};

/* Adds whole records, without copying them. */
static inline void spans_add(struct spans *spans, const void *data, size_t size)
{
	if (spans->len && (const u8 *)vec_last(spans)->data + vec_last(spans)->size == data)
		vec_last(spans)->size += size;
	else if (size)
		vec_push(spans, { data, size });
}

/* Declares @record, a pointer to each record of the span that @span points to. */
#define span_for_each(record, span)                                                  \
	for (const struct record *record = (span)->data;                             \
	     (size_t)((const u8 *)record - (const u8 *)(span)->data) < (span)->size; \
	     record = (const void *)((const u8 *)record + record->size))

/* @record as a structure of the ABI. Unlike a file's records, a ring's are aligned. */
static inline const void *record_aligned(const void *record)
{
	return record;
}

/* What the parsers of decode/records.h take as the size of a record other than a sample. */
static inline size_t record_body_size(const struct record *record)
{
	return record->size - sizeof(*record) - sizeof(struct trailer);
}

/* Who wrote @record and when, whatever its type. */
static inline struct trailer record_origin(const struct record *record)
{
	const struct profring_sample *sample = record_aligned(record);

	if (record->type != PERF_RECORD_SAMPLE)
		return *(const struct trailer *)((const u8 *)record + record->size -
						 sizeof(struct trailer));
	return (struct trailer){
		sample->pid, sample->tid, sample->time, sample->cpu, 0, sample->id
	};
}

/* Records of one event that never reached the reader. */
struct loss_gap {
	u64 count, first_time, last_time;
};

/* Appends a LOST record, timed at the gap's end. */
void put_lost(struct buffer *out, u64 id, u32 cpu, const struct loss_gap *gap);

#endif
