// SPDX-License-Identifier: GPL-2.0
/*
 * The normal mode for the commonest report, of samples that have a fixed layout. One sample goes
 * through the driver, which finds its event and its thread. The samples of the same thread that
 * follow are then counted where they lie, without being decoded.
 */
#include "analysis/hist/driver.h"

/* How many samples ahead to fetch the address cache's line. */
#define LOOK_AHEAD 12

/* What is the same for a run of samples in one cpumode. */
struct space {
	const struct maps *maps;
	u64 seed;
	u32 tag;
};

static inline u64 word_at(const char *record, size_t offset)
{
	return *(const unaligned_u64 *)(record + offset);
}

static inline u32 cpumode_of(const char *record)
{
	return ((const struct record *)record)->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

/* Whether @record is a sample of the same event and thread as @first, and in the same @view. */
static inline bool continues_run(const char *record, const char *first, struct sample_layout layout,
				 u64 since, u64 length)
{
	const struct record *header = (const struct record *)record;

	return header->type == PERF_RECORD_SAMPLE && header->size == layout.size &&
	       word_at(record, layout.tid) == word_at(first, layout.tid) &&
	       word_at(record, layout.id) == word_at(first, layout.id) &&
	       word_at(record, layout.time) - since < length;
}

/* Counts the run that follows the sample @first, which has been counted. Returns the run's end. */
static const char *count_run(struct worker *worker, const char *first, struct sample_layout layout)
{
	const char *last = worker->batch.records.items + worker->batch.records.len - layout.size;
	const struct cached_thread *thread = worker->thread;
	u64 since = thread->view.since, length = thread->view.until - since;
	u64 period = thread->event->attr.sample_period,
	    hidden = worker->counts.self[HIDDEN_ROW].samples;
	size_t look_ahead = (size_t)LOOK_AHEAD * layout.size;
	struct space spaces[PERF_RECORD_MISC_CPUMODE_MASK + 1];
	const char *at = first + layout.size;
	u32 cpumodes = worker->cpumodes;
	struct count total = {};

	if (at > last || !continues_run(at, first, layout, since, length))
		return at;
	for (u32 mode = 0; mode < ARRAY_SIZE(spaces); mode++) {
		spaces[mode].maps = view_maps(&thread->view, mode);
		spaces[mode].tag = make_tag(thread->context, mode, 0);
		spaces[mode].seed = addr_cache_seed(spaces[mode].maps, spaces[mode].tag);
	}
	for (; at <= last && continues_run(at, first, layout, since, length); at += layout.size) {
		const char *ahead = (size_t)(last - at) >= look_ahead ? at + look_ahead : at;
		struct count count = { 1, layout.period ? word_at(at, layout.period) : period };
		const struct space *space = &spaces[cpumode_of(at)];
		const struct addr_cache_entry *entry;
		u64 ip = word_at(at, layout.ip);

		__builtin_prefetch(addr_cache_set(worker, spaces[cpumode_of(ahead)].seed,
						  word_at(ahead, layout.ip) / CACHE_BLOCK));
		if (unlikely(!(cpumodes >> cpumode_of(at) & 1)))
			continue;
		entry = addr_cache_match(addr_cache_set(worker, space->seed, ip / CACHE_BLOCK), space->maps, space->tag, ip) ?:
				addr_cache_miss(worker, space->maps, space->tag, ip);
		count_add(&worker->counts.self[entry->row], count);
		count_add(&total, count);
		if (unlikely(!entry->named) && entry->row != HIDDEN_ROW)
			count_add(&worker->frames.items[entry->frame].self, count);
	}
	count_add(&thread->counts->total, total);
	worker->samples += total.samples - (worker->counts.self[HIDDEN_ROW].samples - hidden);
	return at;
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
