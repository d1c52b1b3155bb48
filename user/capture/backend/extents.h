/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The records of one round, gathered where they lie. On either back end every sample begins as
 * struct profring_sample does, and every other record ends in a struct trailer.
 */
#ifndef PROFRING_CAPTURE_BACKEND_EXTENTS_H
#define PROFRING_CAPTURE_BACKEND_EXTENTS_H

#include <linux/profring_abi.h>

#include "base/clock.h"
#include "decode/perf/loss-record.h"
#include "decode/perf/records.h"

struct trailer {
	u32 pid, tid;
	u64 time;
	u32 cpu, reserved;
	u64 id;
};

/* Whole records, back to back. */
struct extent {
	const void *data;
	size_t size;
};

struct extents {
	struct extent *items;
	size_t len, room;
};

/* Adds whole records, without copying them. */
static inline void extents_add(struct extents *extents, const void *data, size_t size)
{
	if (extents->len && (const u8 *)vec_last(extents)->data + vec_last(extents)->size == data)
		vec_last(extents)->size += size;
	else if (size)
		vec_push(extents, { data, size });
}

static inline void extents_swap(struct extents *a, struct extents *b)
{
	struct extents saved = *a;

	*a = *b;
	*b = saved;
}

/* Declares @each, a pointer to each record of the extent that @extent points to. */
#define extent_for_each(each, extent)                                                  \
	for (const struct record *each = (extent)->data;                               \
	     (size_t)((const u8 *)each - (const u8 *)(extent)->data) < (extent)->size; \
	     each = (const void *)((const u8 *)each + each->size))

/* @record as a structure of the ABI. Unlike a file's records, a ring's are aligned. */
static inline const void *record_aligned(const void *record)
{
	return record;
}

/* What the parsers of decode/perf/records.h take as the size of a record other than a sample. */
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

#endif
