// SPDX-License-Identifier: GPL-2.0
/* Pairing THROTTLE with UNTHROTTLE records, for each counter. */
#include "analysis/count/throttle.h"

/*
 * The kernel lets a counter go at the next tick, and no kernel ticks more slowly than this. A longer
 * time is that of a task that was off the CPU, when there was nothing to sample.
 */
#define LONGEST_TICK (10 * NSEC_PER_MSEC)

struct throttle_body {
	u64 time, id, stream_id;
} __packed;

bool throttles_add(struct throttles *throttles, const struct recording *recording,
		   const struct record *record)
{
	const struct throttle_body *body = (const struct throttle_body *)record->body;
	struct throttled_counter *counter;
	const struct event *event;
	struct throttling *sum;
	struct sample trailer;
	u64 stream;

	if (sample_parse_trailer(recording, record, &trailer) < (int)sizeof(*body))
		return false;
	event = recording_find_id(recording, body->id) ?: trailer.event;
	if (!event)
		return true;
	while (throttles->by_event.len <= event->index)
		vec_push(&throttles->by_event, (struct throttling){});
	sum = &throttles->by_event.items[event->index];
	stream = hash_mix(hash_mix(0, body->stream_id), trailer.cpu);
	counter = table_add(&throttles->counters, &stream);
	if (record->type == PERF_RECORD_THROTTLE)
		sum->times++;
	else if (counter->since && body->time > counter->since)
		sum->nanoseconds += min(body->time - counter->since, LONGEST_TICK);
	counter->since = record->type == PERF_RECORD_THROTTLE ? body->time : 0;
	return true;
}

void throttles_sum(const struct throttles *throttles, const struct event *event,
		   struct throttling *sum)
{
	if (event->index >= throttles->by_event.len)
		return;
	sum->times += throttles->by_event.items[event->index].times;
	sum->nanoseconds += throttles->by_event.items[event->index].nanoseconds;
}

void throttles_free(struct throttles *throttles)
{
	table_free(&throttles->counters);
	vec_free(&throttles->by_event);
}
