/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The one driver of every mode. A mode is an iterator over the entries that a sample gives, in a
 * file of its own, which calls drive() with it. The driver is inline and the iterator constant,
 * so each mode is compiled to one loop with no indirect call.
 */
#ifndef PROFRING_ANALYSIS_COUNT_DRIVER_H
#define PROFRING_ANALYSIS_COUNT_DRIVER_H

#include "analysis/count/stack.h"
#include "analysis/count/values.h"
#include "analysis/count/weight.h"

/* More ids than this are not all in the cache. */
#define MANY_IDS 4096

/* Any step may be NULL. */
struct iterator {
	void (*prepare)(struct hist_iter *iter);
	/* Adds the entry of the sample's own address. */
	void (*add_first)(struct hist_iter *iter);
	/* Moves to the next entry; false when there is none. */
	bool (*next)(struct hist_iter *iter);
	void (*add_next)(struct hist_iter *iter);
	void (*finish)(struct hist_iter *iter);
};

/* Each counts the samples of the worker's batch, and returns 0 or a negative errno. */
int count_normal(struct worker *worker);
int count_branch(struct worker *worker);
int count_cumulative(struct worker *worker);

/* Whether count_fixed() can take the place of count_normal(). */
bool can_count_fixed(const struct job *job);
int count_fixed(struct worker *worker);

/* NULL at the end of the batch, or where it no longer is what the scan read. */
static inline const struct record *record_at(const struct batch *batch, const char *at)
{
	const struct record *record = (const struct record *)at;
	size_t left = batch->records.items + batch->records.len - at;

	return left >= sizeof(*record) && record->size >= sizeof(*record) && record->size <= left ?
		       record :
		       NULL;
}

/* Whether @record is a sample that the worker is to count in this pass. */
static inline bool worker_takes(const struct worker *worker, const struct record *record)
{
	return record->type == PERF_RECORD_SAMPLE &&
	       worker->cpumodes >> (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) & 1;
}

/* A few samples, decoded ahead of their counting so that the loads that it needs overlap. */
struct sample_batch {
	/* In the worker's batch: the next record to decode, and the next whose id to prefetch. */
	const char *next, *ahead;
	struct sample samples[32];
};

/* Returns how many samples it decoded, 0 when the worker has no more, or a negative errno. */
int sample_batch_fill(struct worker *worker, struct sample_batch *batch);

/* False if a filter drops the sample. Cuts a wait to its first part. */
bool iter_screen(struct hist_iter *iter);
/* Moves to the wait's next part that --time keeps, within one step of the time key. */
bool iter_next_part(struct hist_iter *iter);

/* Finds the row of the sample's own address. False if -U drops the sample. */
static __always_inline bool iter_find_row(struct hist_iter *iter, bool plain)
{
	struct worker *worker = iter->worker;
	const struct plan *plan = worker->plan;
	const struct addr_cache_entry *entry =
		thread_find_addr(worker, iter->thread, iter->sample->cpumode,
				 plain ? 0 : plan->own_flags, iter->sample->ip);

	if (!plain && !entry->named && plan->query->hide_unresolved)
		return false;
	iter->row = entry->row;
	if (unlikely(!entry->named || (!plain && plan->gather & GATHER_ADDRESSES)) &&
	    entry->row != HIDDEN_ROW)
		count_add(&worker->frames.items[entry->frame].self, iter->count);
	return true;
}

/*
 * Finds all that the iterators share. False if nothing more is to be counted. @plain is plan.plain
 * as a constant, which spares the commonest report every test for an option.
 */
static __always_inline bool iter_begin(struct hist_iter *iter, u64 time, bool plain)
{
	const struct sample *sample = iter->sample;
	struct worker *worker = iter->worker;
	const struct plan *plan = worker->plan;
	struct cached_thread *thread = worker->thread;

	if (unlikely(!thread || thread->key != ((u64)sample->tid << 32 | sample->pid) ||
		     time < thread->view.since || time >= thread->view.until))
		thread = worker_find_thread(worker, sample, time);
	iter->thread = thread;
	if (!plain && plan->reweighs)
		iter_weigh(iter);
	if (unlikely(thread->hidden) && plan->skips_hidden) {
		count_add(&worker->by_histogram.items[iter_event(iter)->histogram].total,
			  iter->count);
		return false;
	}
	if (!plain && plan->reads_chains)
		iter_find_chain(iter);
	if (unlikely(thread->event != sample->event ||
		     (!plain && plan->scopes >> SCOPE_SAMPLE & 1)))
		iter_set_context(iter);
	if (!plain && plan->ignores_addresses)
		iter->row = thread->row;
	else if (!iter_find_row(iter, plain))
		return false;
	worker->samples += iter->row != HIDDEN_ROW && iter->count.samples;
	if (!plain && plan->keeps_values && iter->row != HIDDEN_ROW && iter->count.samples)
		values_add(iter);
	if (!plain && plan->follows_stacks)
		stack_follow(iter);
	return true;
}

static __always_inline void drive_sample(struct worker *worker, const struct sample *sample,
					 u64 time, bool plain, const struct iterator *iterator)
{
	struct hist_iter iter;

	iter.worker = worker;
	iter.sample = sample;
	iter.count = (struct count){ 1, sample->period };
	iter.start = iter.end = sample->time;
	if (!plain && worker->plan->screens && !iter_screen(&iter))
		return;
	do {
		if (!iter_begin(&iter, time, plain))
			continue;
		if (iterator->prepare)
			iterator->prepare(&iter);
		if (iterator->add_first)
			iterator->add_first(&iter);
		while (iterator->next && iterator->next(&iter))
			iterator->add_next(&iter);
		if (iterator->finish)
			iterator->finish(&iter);
	} while (!plain && unlikely(iter.end < sample->time) && iter_next_part(&iter));
}

static __always_inline int drive(struct worker *worker, const struct iterator *iterator)
{
	const struct recording *recording = worker->job->scan->recording;
	struct sample_batch batch = { .next = worker->batch.records.items };
	u64 ordinal = worker->batch.first_sample;
	bool untimed = worker->job->scan->untimed, plain = worker->plan->plain;
	struct sample member;
	int count;

	while ((count = sample_batch_fill(worker, &batch)) > 0) {
		for (const struct sample *sample = batch.samples; count--; sample++) {
			u64 time = untimed ? ordinal++ : sample->time;

			if (unlikely(!sample->event))
				worker->strays++;
			else if (!sample->counters && plain)
				drive_sample(worker, sample, time, true, iterator);
			else if (!sample->counters)
				drive_sample(worker, sample, time, false, iterator);
			for (u32 i = 0; i < sample->nr_counters; i++) {
				if (group_member(&worker->counters, recording, sample, i, &member))
					drive_sample(worker, &member, time, false, iterator);
				worker->strays += !member.event;
			}
		}
	}
	return count;
}

#endif
