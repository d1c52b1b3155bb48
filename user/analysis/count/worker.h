/* SPDX-License-Identifier: GPL-2.0 */
/* One thread's part of the counting. A worker has tables of its own, and takes no lock for a sample. */
#ifndef PROFRING_ANALYSIS_COUNT_WORKER_H
#define PROFRING_ANALYSIS_COUNT_WORKER_H

#include "analysis/count/preload.h"
#include "analysis/count/scan.h"
#include "analysis/count/stack.h"
#include "decode/input/batch.h"
#include "decode/perf/group.h"

/* How one event of the input is counted. */
struct job_event {
	/* See FED_RANKED. */
	bool ranked_only;
	/* NO_INDEX if a filter drops the event. */
	u32 histogram;
	bool wait, weighs_value;
	const struct event_format *format;
	/* The field of each key and then that of --value; NULL for an event with no format. */
	const struct field **fields;
};

/* What the workers share while they count one input. */
struct job {
	const struct plan *plan;
	struct dictionary *dictionary;
	const struct profile *profile;
	const struct scan *scan;
	/* By event index. */
	VEC(struct job_event) events;
	size_t nr_histograms;
	const char *host;
	/* See has_runs(). */
	bool runs;
	bool failed;
	struct preload preload;
};

/* The first few samples in some order. A ranking holds up to twice as many between sortings. */
struct ranking {
	struct sample_list samples;
	/* Once the samples have been sorted and cut: the last that was kept. */
	bool full;
	s128 last_value;
	u64 last_time;
	/* Under query.near, for each of its times: NULL, or the least value that is worth keeping. */
	u64 *least;
};

/* A worker's part of one histogram, apart from the rows and the tree. */
struct event_counts {
	struct count total, stacks, cuts[NR_CUTS];
	struct ranking worst, first;
};

struct cached_thread {
	u64 key;
	struct thread_view view;
	/* Its comm is NULL until the thread has been looked up. */
	struct task task;
	bool hidden;
	/* As of its last sample. @context is what context_of_sample() gave. */
	const struct event *event;
	u32 context, root;
	struct event_counts *counts;
};

/* What a worker knows of the input that it is counting. */
struct nameless_thread {
	u32 tid;
	u64 time;
};

struct worker_input {
	TABLE(struct cached_thread) threads;
	/* The last sample's. */
	struct cached_thread *thread;
	/* While the scan is paused: the threads that had no name yet. */
	VEC(struct nameless_thread) nameless;
	struct group_counters counters;
	struct resolver resolver;
	struct batch batch;
	/* The samples of the batch that no run has counted. */
	VEC(const struct record *) set_aside;
};

struct worker {
	struct job *job;
	const struct plan *plan;
	struct row_table rows;
	struct addr_cache cache;
	struct stack stack;
	struct call_tree tree;
	VEC(struct event_counts) by_histogram;
	/* Samples that were shown, whose id was no event's, and that had no branch stack for -b. */
	u64 samples, strays, branchless;
	struct error error;
	struct worker_input input;
};

/* A sample on its way to being counted. */
struct hist_iter {
	struct worker *worker;
	const struct sample *sample;
	struct cached_thread *thread;
	/* One sample and its weight; for the later parts of a wait, no sample and their length. */
	struct count count;
	/* The part of a wait that is being counted. For other samples, both are the sample's time. */
	u64 start, end;
	/* The row of the sample's own address. */
	u32 row;
	/* Set by iter_find_chain(), and never empty: a sample with no callers has @lone_frame. */
	struct chain chain;
	u64 lone_frame[2];
};

static inline const struct job_event *iter_event(const struct hist_iter *iter)
{
	return &iter->worker->job->events.items[iter->sample->event->index];
}

/* What the keys of threads and of samples may look at. */
static inline struct entry *iter_entry(const struct hist_iter *iter)
{
	struct entry *entry = &iter->worker->rows.entry;

	entry->task = &iter->thread->task;
	entry->sample = iter->sample;
	entry->time = iter->start;
	entry->view = &iter->thread->view;
	entry->format = iter_event(iter)->format;
	return entry;
}

/* Looks up an address of @iter's thread. The result is good until the next call. */
static inline const struct offset_entry *iter_find_addr(const struct hist_iter *iter, u32 context,
							u32 cpumode, u32 flags, u64 addr)
{
	struct worker *worker = iter->worker;
	const struct maps *maps = view_maps(&iter->thread->view, cpumode);

	return addr_cache_find(&worker->cache,
			       map_cache_find(&worker->input.resolver.maps, maps, addr),
			       make_tag(context, cpumode, flags), addr);
}

/* Sets @iter's chain from all that its sample says of its callers. */
static inline void iter_find_chain(struct hist_iter *iter)
{
	struct worker *worker = iter->worker;

	resolver_chain(&worker->input.resolver, &iter->thread->view, iter->sample, &iter->chain);
	worker->stack.shared = min(worker->stack.shared, iter->chain.shared);
	if (likely(iter->chain.len))
		return;
	iter->lone_frame[0] = chain_marker(iter->sample->cpumode);
	iter->lone_frame[1] = iter->sample->ip;
	iter->chain.words = iter->lone_frame;
	iter->chain.len = ARRAY_SIZE(iter->lone_frame);
}

/* @bytes is the size of all the samples that the worker may come to count. */
struct worker *worker_new(struct job *job, u64 bytes);
/* Gets ready for the input that the job is now of. The counts go on from the inputs before. */
void worker_begin_input(struct worker *worker);
/* Frees all but the counts. */
void worker_finish(struct worker *worker);
void worker_free(struct worker *worker);

struct cached_thread *worker_find_thread(struct worker *worker, const struct sample *sample,
					 u64 time);

/* Sets @iter's thread, as it was at @time. */
static inline struct cached_thread *iter_find_thread(struct hist_iter *iter, u64 time)
{
	struct cached_thread *thread = iter->worker->input.thread;
	const struct sample *sample = iter->sample;

	if (unlikely(!thread || thread->key != ((u64)sample->tid << 32 | sample->pid) ||
		     time < thread->view.since || time >= thread->view.until))
		thread = worker_find_thread(iter->worker, sample, time);
	return iter->thread = thread;
}

/* Sets the context of @iter's thread for @iter's sample. */
void iter_set_context(struct hist_iter *iter);

#endif
