// SPDX-License-Identifier: GPL-2.0
/*
 * Counting samples of a fixed layout for the commonest report. One sample goes
 * through count_record(), which finds its event and its thread. The samples of the same thread that
 * follow are then counted where they lie, without being decoded.
 */
#include "analysis/count/samples.h"

/* So many samples have the lines of the address cache fetched before any of them is counted. */
#define GROUP_SIZE 64

/* Samples of one event and thread, in one view of the thread. */
struct run {
	struct sample_layout layout;
	/* The next sample, and the last place in the batch where one could begin. */
	const char *next, *last;
	u64 header, header_mask, tid, id, since, length;
	/* By cpumode. */
	const struct maps *maps[PERF_RECORD_MISC_CPUMODE_MASK + 1];
};

struct lookup {
	struct offset_entry *set;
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
static __noinline struct lookup *start_lookups(struct worker *restrict worker,
					       struct run *restrict run,
					       struct lookup *restrict lookups)
{
	const struct lookup *end = lookups + GROUP_SIZE;
	const struct offset_cache cache = worker->cache.offsets;
	u32 context = worker->input.thread->context;
	const struct run own = *run;
	const char *at = run->next;

	for (; lookups < end && is_of_run(&own, at); at += own.layout.size) {
		u32 cpumode = cpumode_of(at);
		u64 ip = word_at(at, own.layout.ip);
		const struct map *map =
			map_cache_find(&worker->input.resolver.maps, run->maps[cpumode], ip);
		u64 key = offset_key(map, make_tag(context, cpumode, 0), ip);

		*lookups = (struct lookup){ offset_set(&cache, key), key, at };
		__builtin_prefetch(lookups->set);
		lookups++;
	}
	run->next = at;
	return lookups;
}

static __noinline void count_lookups(struct worker *worker, const struct run *run,
				     const struct lookup *lookup, const struct lookup *end)
{
	struct cached_thread *thread = worker->input.thread;
	struct row_counts *rows = worker->rows.counts.items;
	struct count total = { end - lookup, 0 };
	u64 period = thread->event->attr.sample_period, hidden = rows[HIDDEN_ROW].self.samples;
	size_t period_at = run->layout.period;

	for (; lookup < end; lookup++) {
		const struct offset_entry *entry = offset_match(lookup->set, lookup->key);

		if (unlikely(!entry)) {
			entry = iter_find_addr(
				&(struct hist_iter){ .worker = worker, .thread = thread },
				thread->context, cpumode_of(lookup->record), 0,
				word_at(lookup->record, run->layout.ip));
			rows = worker->rows.counts.items;
		}
		if (period_at)
			period = word_at(lookup->record, period_at);
		count_add(&rows[entry->row].self, (struct count){ 1, period });
		total.period += period;
		if (unlikely(!entry->named))
			count_in_frame(worker, entry, (struct count){ 1, period });
	}
	count_add(&thread->counts->total, total);
	worker->samples += total.samples - (rows[HIDDEN_ROW].self.samples - hidden);
}

/* Counts the run that follows the sample @first, which has been counted. Returns the run's end. */
static const char *count_run(struct worker *worker, const char *first, struct sample_layout layout)
{
	static const struct record type_and_size = { .type = U32_MAX, .size = 0xffff };
	const struct cached_thread *thread = worker->input.thread;
	struct lookup lookups[GROUP_SIZE];
	struct run run;

	run.layout = layout;
	run.next = first + layout.size;
	run.last =
		worker->input.batch.records.items + worker->input.batch.records.len - layout.size;
	run.header_mask = word_at((const char *)&type_and_size, 0);
	run.header = word_at(first, 0) & run.header_mask;
	run.tid = word_at(first, layout.tid);
	run.id = word_at(first, layout.id);
	run.since = thread->view.since;
	run.length = thread->view.until - run.since;
	if (!is_of_run(&run, run.next))
		return run.next;
	for (u32 mode = 0; mode < ARRAY_SIZE(run.maps); mode++)
		run.maps[mode] = view_maps(&thread->view, mode);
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

bool has_fixed_samples(const struct job *job)
{
	const struct recording *recording = job->scan->recording;
	struct sample_layout layout;

	if (!job->plan->plain || job->scan->untimed)
		return false;
	vec_for_each(event, &recording->events) {
		if (!find_layout(*event, &layout))
			return false;
	}
	return true;
}

int count_fixed_samples(struct worker *worker)
{
	const char *at = worker->input.batch.records.items;
	const struct event *known = NULL;
	struct sample_layout layout = {};
	const struct record *record;
	struct sample sample = {};

	while ((record = batch_record(&worker->input.batch, at))) {
		at += record->size;
		if (record->type != PERF_RECORD_SAMPLE)
			continue;
		if (count_record(worker, record, &sample))
			return -worker->error.code;
		if (sample.event && sample.event != known)
			find_layout(known = sample.event, &layout);
		if (sample.event && record->size == layout.size && !worker->input.thread->hidden)
			at = count_run(worker, (const char *)record, layout);
	}
	return 0;
}
