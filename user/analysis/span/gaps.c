// SPDX-License-Identifier: GPL-2.0
/*
 * The module's LOST records give an event and the gap's bounds. perf's are written when the ring
 * has room again, and name whichever event wrote then: the gap began after the ring's last sample,
 * and may hold any event. A ring that stays full to the end writes none, and its loss shows only in
 * the LOST_SAMPLES totals, without a time, that perf record adds.
 */
#include "analysis/span/gaps.h"

struct ring_clock {
	/* The CPU, or NO_ID where samples have none. */
	u64 key;
	u64 last_time;
};

struct finder {
	struct pairer *pairer;
	const struct recording *recording;
	TABLE(struct ring_clock) rings;
	/* Records lost by the LOST records, and by the totals. */
	u64 placed, total;
	/* The totals say that the BEGIN or the END lost some. */
	bool ours_in_total;
};

static struct ring_clock *ring_of(struct finder *finder, const struct sample *sample)
{
	u64 cpu = sample->cpu;

	return table_add(&finder->rings, &cpu);
}

static void take_loss(struct finder *finder, const struct record *record)
{
	struct lost_record lost;
	struct sample trailer;
	int size = sample_parse_trailer(finder->recording, record, &trailer);
	u64 since;

	if (size < 0 || !lost_parse(finder->recording, record, size, &trailer, &lost) ||
	    !lost.count)
		return;
	if (record->type == PERF_RECORD_LOST_SAMPLES && !trailer.time) {
		finder->total += lost.count;
		finder->ours_in_total |= pairer_takes(finder->pairer, lost.event);
		return;
	}
	finder->placed += lost.count;
	if (record->type == PERF_RECORD_LOST && size > 2 * (int)sizeof(u64)) {
		if (pairer_takes(finder->pairer, lost.event))
			pairer_add_gap(finder->pairer, lost.first_time, lost.last_time);
		return;
	}
	since = ring_of(finder, &trailer)->last_time;
	pairer_add_gap(finder->pairer, min(since, trailer.time), trailer.time ?: U64_MAX);
}

/* Which ring stayed full is not known, so the gap begins where the first of them fell silent. */
static void add_last_gap(struct finder *finder)
{
	u64 since = U64_MAX;

	if (!finder->ours_in_total || finder->total <= finder->placed)
		return;
	table_for_each(ring, &finder->rings)
		since = min(since, ring->last_time);
	pairer_add_gap(finder->pairer, since, U64_MAX);
}

int gaps_find(struct pairer *pairer, struct input *input, struct error *err)
{
	struct finder finder = { .pairer = pairer, .recording = input_recording(input) };
	const struct record *record;
	struct sample sample;
	int ret;

	while ((ret = input_next(input, &record, err)) > 0) {
		if (record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_LOST_SAMPLES)
			take_loss(&finder, record);
		else if (record->type == PERF_RECORD_SAMPLE &&
			 !sample_parse(finder.recording, record, &sample))
			ring_of(&finder, &sample)->last_time = sample.time;
	}
	add_last_gap(&finder);
	table_free(&finder.rings);
	return ret;
}
