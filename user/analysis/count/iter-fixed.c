// SPDX-License-Identifier: GPL-2.0
/*
 * The normal mode for the commonest report, of samples that have a fixed layout. One sample goes
 * through the driver, which finds its event and its thread. The samples of the same thread that
 * follow are then counted where they lie, without being decoded.
 */
#include "analysis/count/driver.h"

/* So many samples have the lines of the address cache fetched before any of them is counted. */
#define GROUP_SIZE 64

/* Samples of one event and thread, in one view of the thread. */
struct run {
	struct sample_layout layout;
	/* The next sample, and the last place in the batch where one could begin. */
	const char *next, *last;
	u64 header, header_mask, tid, id, since, length;
	/* The key of address 0 in each cpumode. */
	u64 bases[PERF_RECORD_MISC_CPUMODE_MASK + 1];
};

struct lookup {
	struct addr_cache_entry *set;
	u64 key;
	const char *record;
};

static inline u64 word_at(const char *record, size_t offset)
{
	return *(const unaligned_u64 *)(record + offset);
}

static inline u32 cpumode_of(const char *record)
{
	return ((const struct record *)record)->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

static inline bool is_of_run(const struct run *run, const char *at)
{
	return at <= run->last && (word_at(at, 0) & run->header_mask) == run->header &&
	       word_at(at, run->layout.tid) == run->tid && word_at(at, run->layout.id) == run->id &&
	       word_at(at, run->layout.time) - run->since < run->length;
}

/* Takes up to GROUP_SIZE samples from @run, and returns the end of their @lookups. */
static __noinline struct lookup *start_lookups(const struct worker *restrict worker,
					       struct run *restrict run,
					       struct lookup *restrict lookups)
{
	const struct lookup *end = lookups + GROUP_SIZE;
	const char *at = run->next;

	for (; lookups < end && is_of_run(run, at); at += run->layout.size) {
		u32 cpumode = cpumode_of(at);
		u64 key = run->bases[cpumode] + word_at(at, run->layout.ip);

		*lookups = (struct lookup){ addr_cache_set(worker, key / CACHE_BLOCK), key, at };
		__builtin_prefetch(lookups->set);
		lookups += worker->cpumodes >> cpumode & 1;
	}
	run->next = at;
	return lookups;
}

static __noinline void count_lookups(struct worker *worker, const struct run *run,
				     const struct lookup *lookup, const struct lookup *end)
{
	const struct cached_thread *thread = worker->thread;
	struct count *self = worker->counts.self, total = { end - lookup, 0 };
	u64 period = thread->event->attr.sample_period, hidden = self[HIDDEN_ROW].samples;
	size_t period_at = run->layout.period;

	for (; lookup < end; lookup++) {
		const struct addr_cache_entry *entry = addr_cache_match(lookup->set, lookup->key);

		if (unlikely(!entry)) {
			entry = thread_find_addr(worker, thread, cpumode_of(lookup->record), 0,
						 word_at(lookup->record, run->layout.ip));
			self = worker->counts.self;
		}
		if (period_at)
			period = word_at(lookup->record, period_at);
		count_add(&self[entry->row], (struct count){ 1, period });
		total.period += period;
		if (unlikely(!entry->named) && entry->row != HIDDEN_ROW)
			count_add(&worker->frames.items[entry->frame].self,
				  (struct count){ 1, period });
	}
	count_add(&thread->counts->total, total);
	worker->samples += total.samples - (self[HIDDEN_ROW].samples - hidden);
}

/* Counts the run that follows the sample @first, which has been counted. Returns the run's end. */
static const char *count_run(struct worker *worker, const char *first, struct sample_layout layout)
{
	static const struct record type_and_size = { .type = U32_MAX, .size = 0xffff };
	const struct cached_thread *thread = worker->thread;
	struct lookup lookups[GROUP_SIZE];
	struct run run;

	run.layout = layout;
	run.next = first + layout.size;
	run.last = worker->batch.records.items + worker->batch.records.len - layout.size;
	run.header_mask = word_at((const char *)&type_and_size, 0);
	run.header = word_at(first, 0) & run.header_mask;
	run.tid = word_at(first, layout.tid);
	run.id = word_at(first, layout.id);
	run.since = thread->view.since;
	run.length = thread->view.until - run.since;
	if (!is_of_run(&run, run.next))
		return run.next;
	for (u32 mode = 0; mode < ARRAY_SIZE(run.bases); mode++)
		run.bases[mode] = addr_cache_key(view_maps(&thread->view, mode),
						 make_tag(thread->context, mode, 0), 0);
	while (is_of_run(&run, run.next))
		count_lookups(worker, &run, lookups, start_lookups(worker, &run, lookups));
	return run.next;
}

static bool find_layout(const struct event *event, struct sample_layout *layout)
{
	bool fixed = sample_fixed_layout(event, layout);

	/* Without an id, the test of the id repeats that of the thread. */
	layout->id = layout->id ?: layout->tid;
	return fixed && layout->ip && layout->tid && layout->time;
}

bool can_count_fixed(const struct job *job)
{
	const struct recording *recording = job->scan->recording;
	struct sample_layout layout;

	if (!job->plan->plain || job->plan->iterator != MODE_NORMAL || job->scan->untimed ||
	    recording->ids.len > MANY_IDS)
		return false;
	vec_for_each(event, &recording->events) {
		if (!find_layout(*event, &layout))
			return false;
	}
	return true;
}

int count_fixed(struct worker *worker)
{
	static const struct iterator normal = { .add_first = iter_count_own };
	const struct scan *scan = worker->job->scan;
	const char *at = worker->batch.records.items;
	const struct event *known = NULL;
	struct sample_layout layout = {};
	const struct record *record;
	struct sample sample = {};

	while ((record = record_at(&worker->batch, at))) {
		at += record->size;
		if (!worker_takes(worker, record))
			continue;
		if (unlikely(sample_parse_over(scan->recording, record, &sample) == -EBADMSG))
			return batch_corrupt(scan->input, &worker->batch, record,
					     "a sample's fields overrun it", &worker->error);
		if (unlikely(!sample.event)) {
			worker->strays++;
			continue;
		}
		drive_sample(worker, &sample, sample.time, true, &normal);
		if (sample.event != known)
			find_layout(known = sample.event, &layout);
		if (record->size == layout.size && !worker->thread->hidden)
			at = count_run(worker, (const char *)record, layout);
	}
	return 0;
}
