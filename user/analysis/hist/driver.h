/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The one driver of every mode. A mode is an iterator over the entries that a sample gives, in a
 * file of its own, which calls drive() with it. The driver is inline and the iterator constant,
 * so each mode is compiled to one loop with no indirect call.
 */
#ifndef PROFRING_ANALYSIS_HIST_DRIVER_H
#define PROFRING_ANALYSIS_HIST_DRIVER_H

#include "analysis/hist/stack.h"

/* Any step may be NULL. */
struct iterator {
	void (*prepare)(struct visit *visit);
	/* Adds the entry of the sample's own address. */
	void (*add_first)(struct visit *visit);
	/* Moves to the next entry; false when there is none. */
	bool (*next)(struct visit *visit);
	void (*add_next)(struct visit *visit);
	void (*finish)(struct visit *visit);
};

/* Each counts the samples of the worker's batch, and returns 0 or a negative errno. */
int count_normal(struct worker *worker);
int count_branch(struct worker *worker);
int count_mem(struct worker *worker);
int count_cumulative(struct worker *worker);

/* A few samples, decoded ahead of their counting so that the loads that it needs overlap. */
struct handful {
	/* In the worker's batch: the next record to decode, and the next whose id to prefetch. */
	const char *next, *ahead;
	struct sample samples[32];
};

/* driver.c: returns how many samples it took, 0 at the batch's end, or a negative errno. */
int take_handful(struct worker *worker, struct handful *handful);
/* False if a filter drops @sample, or if to add it to its total was all there was to do. */
bool sample_wanted(struct worker *worker, const struct sample *sample);

/*
 * Finds all that the iterators share. False if the sample is not to be counted. @plain is
 * plan.plain as a constant, which spares the commonest report every test for an option.
 */
static __always_inline bool visit_begin(struct visit *visit, u64 time, bool plain)
{
	const struct sample *sample = visit->sample;
	struct worker *worker = visit->worker;
	const struct plan *plan = worker->plan;
	struct thread *thread = worker->thread;
	const struct spot *spot;

	if (!plain && plan->screens && !sample_wanted(worker, sample))
		return false;
	if (unlikely(!thread || thread->key != ((u64)sample->tid << 32 | sample->pid) ||
		     time < thread->view.since || time >= thread->view.until))
		thread = worker_find_thread(worker, sample, time);
	visit->thread = thread;
	if (!plain && (plan->follows_stacks || plan->needs & NEEDS_PARENT))
		chain_gather(visit);
	if (unlikely(thread->event != sample->event ||
		     (!plain && plan->scopes >> SCOPE_SAMPLE & 1)))
		worker_set_context(worker, thread, visit);
	visit->total = thread->total;

	spot = spot_in(worker, thread, sample->cpumode, 0, sample->ip);
	if (!plain && !spot->named && plan->options->hide_unresolved)
		return false;
	visit->row = spot->row;
	worker->samples += spot->row != HIDDEN_ROW;
	if (unlikely(!spot->named || (!plain && plan->gather & GATHER_ADDRESSES)) &&
	    spot->row != HIDDEN_ROW)
		count_add(&worker->frames.items[spot->frame].self, visit->count);
	if (!plain && plan->follows_stacks)
		stack_follow(visit);
	return true;
}

static __always_inline void drive_sample(struct worker *worker, const struct sample *sample,
					 u64 time, bool plain, const struct iterator *iterator)
{
	struct visit visit;

	visit.worker = worker;
	visit.sample = sample;
	visit.count = (struct count){ 1, sample->period };
	if (!visit_begin(&visit, time, plain))
		return;
	if (iterator->prepare)
		iterator->prepare(&visit);
	if (iterator->add_first)
		iterator->add_first(&visit);
	while (iterator->next && iterator->next(&visit))
		iterator->add_next(&visit);
	if (iterator->finish)
		iterator->finish(&visit);
}

static __always_inline int drive(struct worker *worker, const struct iterator *iterator)
{
	const struct recording *recording = worker->job->scan->recording;
	struct handful handful = { .next = worker->batch.records.items };
	u64 ordinal = worker->batch.first_sample;
	bool untimed = worker->job->scan->untimed, plain = worker->plan->plain;
	struct sample member;
	int count;

	while ((count = take_handful(worker, &handful)) > 0) {
		for (const struct sample *sample = handful.samples; count--; sample++) {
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
