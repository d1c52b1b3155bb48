// SPDX-License-Identifier: GPL-2.0
/* The parts of the driver that are the same for every mode. */
#include "analysis/count/driver.h"

#include "analysis/model/feed.h"
#include "decode/perf/waits.h"

#define ID_LOOK_AHEAD 1024

/* The innermost frames are those most likely to differ from the last sample's. */
#define CHAIN_LOOK_AHEAD 4

static void prefetch_ids(const struct worker *worker, struct sample_batch *decoded)
{
	const struct record *record;

	decoded->ahead = decoded->ahead ?: decoded->next;
	while (decoded->ahead - decoded->next < ID_LOOK_AHEAD &&
	       (record = record_at(&worker->batch, decoded->ahead))) {
		sample_prefetch(worker->job->scan->recording, record);
		decoded->ahead += record->size;
	}
}

/* Guesses that @sample is of the same thread as the last one that was counted. */
static __always_inline void prefetch_addrs(const struct worker *worker, const struct sample *sample)
{
	const struct plan *plan = worker->plan;

	thread_prefetch_addr(worker, worker->thread, sample->cpumode, plan->own_flags, sample->ip);
	/* The chain opens with a marker. */
	for (u32 i = 1; i < min(sample->chain_len, CHAIN_LOOK_AHEAD) && plan->follows_stacks; i++)
		thread_prefetch_addr(worker, worker->thread, sample->cpumode,
				     plan->stack_flags | (i > 1 ? RESOLVE_RETURN : 0),
				     sample->chain[i]);
}

int sample_batch_fill(struct worker *worker, struct sample_batch *decoded)
{
	struct sample_feed *feed = worker->plan->query->feed;
	const struct scan *scan = worker->job->scan;
	const struct batch *batch = &worker->batch;
	const struct record *record;
	size_t count = 0;

	if (feed)
		return feed->next(feed, decoded->samples, &worker->error);
	while (count < ARRAY_SIZE(decoded->samples) && (record = record_at(batch, decoded->next))) {
		struct sample *sample = &decoded->samples[count];

		if (unlikely(scan->recording->ids.len > MANY_IDS))
			prefetch_ids(worker, decoded);
		decoded->next += record->size;
		if (!worker_takes(worker, record))
			continue;
		if (unlikely(sample_parse_over(scan->recording, record, sample) == -EBADMSG))
			return batch_corrupt(scan->input, batch, record,
					     "a sample's fields overrun it", &worker->error);
		if (likely(worker->thread))
			prefetch_addrs(worker, sample);
		count++;
	}
	return (int)count;
}

static bool find_part(struct hist_iter *iter, u64 from)
{
	const struct plan *plan = iter->worker->plan;

	iter->start = from;
	iter->end = iter->sample->time;
	if (!time_filter_clip(&plan->filter.time, &iter->start, &iter->end))
		return false;
	if (plan->quantum)
		iter->end = iter->start + min(iter->end - iter->start,
					      plan->quantum - iter->start % plan->quantum);
	iter->count.period = iter->end - iter->start;
	return true;
}

bool iter_next_part(struct hist_iter *iter)
{
	iter->count.samples = 0;
	return find_part(iter, iter->end);
}

bool iter_screen(struct hist_iter *iter)
{
	const struct job_event *event = iter_event(iter);
	const struct plan *plan = iter->worker->plan;

	if (!filter_sample(&plan->filter, iter->sample))
		return false;
	if (event->wait && (plan->filter.time.active || plan->quantum) &&
	    !find_part(iter, wait_start(iter->sample)))
		iter->start = iter->end = iter->sample->time;
	if (!(plan->gather & GATHER_TOTALS_ONLY))
		return true;
	do
		count_add(&iter->worker->by_histogram.items[event->histogram].total, iter->count);
	while (iter->end < iter->sample->time && iter_next_part(iter));
	return false;
}
