/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Decodes a tracepoint's sample from offsets that are worked out once for each id. A record is
 * looked at several times on its way into a span, and sample_parse() takes five times as long.
 */
#ifndef PROFRING_ANALYSIS_SPAN_PEEK_H
#define PROFRING_ANALYSIS_SPAN_PEEK_H

#include "decode/perf/sample.h"

#define PEEK_SLOTS 1024

/* Where the records of one id have their fields; @raw is the offset of the payload itself. */
struct peek_slot {
	u64 id;
	/* NULL in a slot that is not in use. */
	const struct event *event;
	u16 ip, tid, time, cpu, raw;
};

/* One thread's. */
struct peeker {
	const struct recording *recording;
	/* The offset of every sample's id. Without ids it is that of the header, and finds no slot. */
	u16 id;
	struct peek_slot slots[PEEK_SLOTS];
};

void peeker_init(struct peeker *peeker, const struct recording *recording);

/* As sample_parse(), and gives the id a slot if its samples have a plain layout. */
int peeker_learn(struct peeker *peeker, const struct record *record, struct sample *sample);

static __always_inline u64 peek_u64(const struct record *record, size_t offset)
{
	return *(const unaligned_u64 *)((const u8 *)record + offset);
}

static __always_inline u32 peek_u32(const struct record *record, size_t offset)
{
	return *(const unaligned_u32 *)((const u8 *)record + offset);
}

/* NULL unless @record is well formed, and its id has a slot. */
static __always_inline const struct peek_slot *peek_slot(const struct peeker *peeker,
							 const struct record *record)
{
	const struct peek_slot *slot;
	u64 id;

	if (unlikely(record->size < peeker->id + sizeof(id)))
		return NULL;
	id = peek_u64(record, peeker->id);
	slot = &peeker->slots[id % PEEK_SLOTS];
	if (unlikely(slot->id != id || !slot->event || record->size < slot->raw ||
		     peek_u32(record, slot->raw - sizeof(u32)) > (u32)(record->size - slot->raw)))
		return NULL;
	return slot;
}

/*
 * Sets a well-formed sample's event, id, address, mode, thread, time, CPU and payload; and for a
 * sample that has more than those, all the rest.
 */
static __always_inline void sample_peek(struct peeker *peeker, const struct record *record,
					struct sample *sample)
{
	const struct peek_slot *slot = peek_slot(peeker, record);

	if (unlikely(!slot)) {
		peeker_learn(peeker, record, sample);
		return;
	}
	sample->event = slot->event;
	sample->id = slot->id;
	sample->ip = peek_u64(record, slot->ip);
	sample->cpumode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	sample->pid = peek_u32(record, slot->tid);
	sample->tid = peek_u32(record, slot->tid + sizeof(u32));
	sample->time = peek_u64(record, slot->time);
	sample->cpu = peek_u32(record, slot->cpu);
	sample->raw_size = peek_u32(record, slot->raw - sizeof(u32));
	sample->raw = (const u8 *)record + slot->raw;
}

#endif
