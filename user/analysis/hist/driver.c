// SPDX-License-Identifier: GPL-2.0
/* The parts of the driver that are the same for every mode. */
#include "analysis/hist/driver.h"

/* More ids than this are not all in the cache. */
#define MANY_IDS 4096
#define ID_LOOK_AHEAD 1024

/* The innermost frames are those most likely to differ from the last sample's. */
#define CHAIN_LOOK_AHEAD 4

/* NULL at the end of the batch, or where it no longer is what the scan read. */
static inline const struct record *record_at(const struct batch *batch, const char *at)
{
	const struct record *record = (const struct record *)at;
	size_t left = batch->records.items + batch->records.len - at;

	return left >= sizeof(*record) && record->size >= sizeof(*record) && record->size <= left ?
		       record :
		       NULL;
}

static void prefetch_ids(const struct worker *worker, struct handful *handful)
{
	const struct record *record;

	handful->ahead = handful->ahead ?: handful->next;
	while (handful->ahead - handful->next < ID_LOOK_AHEAD &&
	       (record = record_at(&worker->batch, handful->ahead))) {
		sample_prefetch(worker->job->scan->recording, record);
		handful->ahead += record->size;
	}
}

/* Guesses that @sample is of the same thread as the last one that was counted. */
static __always_inline void prefetch_spots(const struct worker *worker, const struct sample *sample)
{
	spot_prefetch(worker, worker->thread, sample->cpumode, 0, sample->ip);
	/* The chain opens with a marker. */
	for (u32 i = 1;
	     i < min(sample->chain_len, CHAIN_LOOK_AHEAD) && worker->plan->follows_stacks; i++)
		spot_prefetch(worker, worker->thread, sample->cpumode,
			      chain_flags(worker->plan, sample->chain, i), sample->chain[i]);
}

int take_handful(struct worker *worker, struct handful *handful)
{
	const struct scan *scan = worker->job->scan;
	const struct batch *batch = &worker->batch;
	const struct record *record;
	size_t count = 0;

	while (count < ARRAY_SIZE(handful->samples) && (record = record_at(batch, handful->next))) {
		struct sample *sample = &handful->samples[count];

		if (unlikely(scan->recording->ids.len > MANY_IDS))
			prefetch_ids(worker, handful);
		handful->next += record->size;
		if (record->type != PERF_RECORD_SAMPLE ||
		    !(worker->cpumodes >> (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) & 1))
			continue;
		if (unlikely(sample_parse_over(scan->recording, record, sample) == -EBADMSG))
			return batch_corrupt(scan->input, batch, record,
					     "a sample's fields overrun it", &worker->error);
		if (likely(worker->thread))
			prefetch_spots(worker, sample);
		count++;
	}
	return (int)count;
}

static bool passes_filters(const struct worker *worker, const struct sample *sample)
{
	const struct skimmed *all = &worker->job->scan->samples;
	const struct filter *filter = &worker->plan->filter;

	if (filter->cpus && !cpu_mask_has(filter->cpus, sample->cpu))
		return false;
	return !sample->time || filter_time(filter, sample->time, all->first_time, all->last_time);
}

bool sample_wanted(struct worker *worker, const struct sample *sample)
{
	if (!passes_filters(worker, sample))
		return false;
	if (!(worker->plan->gather & GATHER_TOTALS_ONLY))
		return true;
	count_add(&worker->totals[worker->job->histogram_of[sample->event->index]],
		  (struct count){ 1, sample->period });
	return false;
}
