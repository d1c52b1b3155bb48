// SPDX-License-Identifier: GPL-2.0
#include "analysis/span/peek.h"

#define NEEDED \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_RAW)
#define HAS_ID (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)
#define PLAIN (NEEDED | HAS_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_PERIOD)

/* The fields of fixed size that open a sample, in their order. Each takes eight bytes. */
static const u64 head_fields[] = {
	PERF_SAMPLE_IDENTIFIER, PERF_SAMPLE_IP,	  PERF_SAMPLE_TID,
	PERF_SAMPLE_TIME,	PERF_SAMPLE_ADDR, PERF_SAMPLE_ID,
	PERF_SAMPLE_STREAM_ID,	PERF_SAMPLE_CPU,  PERF_SAMPLE_PERIOD,
};

/* Of @field, which is one of those or comes right after them. */
static u16 offset_of(u64 type, u64 field)
{
	u16 offset = sizeof(struct record);

	for (size_t i = 0; i < ARRAY_SIZE(head_fields) && head_fields[i] != field; i++)
		offset += type & head_fields[i] ? sizeof(u64) : 0;
	return offset;
}

void peeker_init(struct peeker *peeker, const struct recording *recording)
{
	u64 type = recording->events.len ? recording->events.items[0]->attr.sample_type : 0;

	memset(peeker, 0, sizeof(*peeker));
	peeker->recording = recording;
	if (type & HAS_ID)
		peeker->id = offset_of(type, type & PERF_SAMPLE_IDENTIFIER ?: PERF_SAMPLE_ID);
}

int peeker_learn(struct peeker *peeker, const struct record *record, struct sample *sample)
{
	int ret = sample_parse(peeker->recording, record, sample);
	u64 type = ret ? 0 : sample->event->attr.sample_type;

	if (peeker->id && (type & NEEDED) == NEEDED && !(type & ~(u64)PLAIN))
		peeker->slots[sample->id % PEEK_SLOTS] = (struct peek_slot){
			.id = sample->id,
			.event = sample->event,
			.ip = offset_of(type, PERF_SAMPLE_IP),
			.tid = offset_of(type, PERF_SAMPLE_TID),
			.time = offset_of(type, PERF_SAMPLE_TIME),
			.cpu = offset_of(type, PERF_SAMPLE_CPU),
			.raw = offset_of(type, PERF_SAMPLE_RAW) + sizeof(u32),
		};
	return ret;
}
