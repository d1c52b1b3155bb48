// SPDX-License-Identifier: GPL-2.0
#include "analysis/span/peek.h"

#define NEEDED \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_RAW)
#define HAS_ID (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)
#define PLAIN (NEEDED | HAS_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_PERIOD)

void peeker_init(struct peeker *peeker, const struct recording *recording)
{
	u64 type = recording->events.len ? recording->events.items[0]->attr.sample_type : 0;

	memset(peeker, 0, sizeof(*peeker));
	peeker->recording = recording;
	if (type & HAS_ID)
		peeker->id = sample_offset(type, type & PERF_SAMPLE_IDENTIFIER ?: PERF_SAMPLE_ID);
}

int peeker_learn(struct peeker *peeker, const struct record *record, struct sample *sample)
{
	int ret = sample_parse(peeker->recording, record, sample);
	u64 type = ret ? 0 : sample->event->attr.sample_type;

	if (peeker->id && (type & NEEDED) == NEEDED && !(type & ~(u64)PLAIN))
		peeker->slots[sample->id % PEEK_SLOTS] = (struct peek_slot){
			.id = sample->id,
			.event = sample->event,
			.ip = sample_offset(type, PERF_SAMPLE_IP),
			.tid = sample_offset(type, PERF_SAMPLE_TID),
			.time = sample_offset(type, PERF_SAMPLE_TIME),
			.cpu = sample_offset(type, PERF_SAMPLE_CPU),
			.raw = sample_offset(type, PERF_SAMPLE_RAW) + sizeof(u32),
		};
	return ret;
}
