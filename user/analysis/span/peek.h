/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Decodes a tracepoint's sample from offsets that are worked out once for each id. A record is
 * looked at several times on its way into a span, and sample_parse() takes five times as long.
 */
#ifndef PROFRING_ANALYSIS_SPAN_PEEK_H
#define PROFRING_ANALYSIS_SPAN_PEEK_H

#include "decode/sample.h"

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

/*
 * Returns what sample_parse() would. Sets the event, the id, the address, the mode, the thread,
 * the time, the CPU and the payload; and for a sample that has more than those, all the rest.
 */
static __always_inline int sample_peek(struct peeker *peeker, const struct record *record,
				       struct sample *sample)
{
	const u8 *bytes = (const u8 *)record;
	const struct peek_slot *at;
	u64 id;

	if (unlikely(record->size < peeker->id + sizeof(id)))
		return peeker_learn(peeker, record, sample);
	id = *(const unaligned_u64 *)(bytes + peeker->id);
	at = &peeker->slots[id % PEEK_SLOTS];
	if (unlikely(at->id != id || !at->event || record->size < at->raw))
		return peeker_learn(peeker, record, sample);
	sample->raw_size = *(const unaligned_u32 *)(bytes + at->raw - sizeof(u32));
	if (unlikely(sample->raw_size > (u32)(record->size - at->raw)))
		return -EBADMSG;
	sample->raw = bytes + at->raw;
	sample->event = at->event;
	sample->id = id;
	sample->ip = *(const unaligned_u64 *)(bytes + at->ip);
	sample->cpumode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	sample->pid = *(const unaligned_u32 *)(bytes + at->tid);
	sample->tid = *(const unaligned_u32 *)(bytes + at->tid + sizeof(u32));
	sample->time = *(const unaligned_u64 *)(bytes + at->time);
	sample->cpu = *(const unaligned_u32 *)(bytes + at->cpu);
	return 0;
}

#endif
