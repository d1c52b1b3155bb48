// SPDX-License-Identifier: GPL-2.0
#include "analysis/count/worker.h"

#include "analysis/count/stack.h"
#include "analysis/count/values.h"

static void grow_counts(struct row_counts *counts, bool values)
{
	counts->room = 2 * counts->room + 64;
	counts->self = xrealloc(counts->self, counts->room, sizeof(*counts->self));
	counts->children = xrealloc(counts->children, counts->room, sizeof(*counts->children));
	counts->open = xrealloc(counts->open, counts->room, sizeof(*counts->open));
	if (values)
		counts->values = xrealloc(counts->values, counts->room, sizeof(*counts->values));
}

static __noinline u32 start_row(struct worker *worker, u32 row)
{
	struct row_counts *counts = &worker->counts;

	if (row == counts->room)
		grow_counts(counts, worker->plan->query->value);
	counts->self[row] = counts->children[row] = (struct count){};
	counts->open[row] = false;
	if (counts->values)
		counts->values[row] = (struct sketch){};
	return row;
}

static inline u32 intern_row(struct worker *worker, const u64 *words)
{
	u32 known = worker->rows.len, row = table_intern(&worker->rows, words, worker->key_size);

	return likely(row < known) ? row : start_row(worker, row);
}

struct worker *worker_new(struct job *job, u64 bytes)
{
	struct worker *worker = xcalloc(1, sizeof(*worker));
	u64 hidden[1 + MAX_KEYS] = { KEY_HIDDEN };
	unsigned int bits = MIN_CACHE_BITS;

	worker->job = job;
	worker->plan = job->plan;
	worker->key_size = (1 + job->plan->nr_keys) * sizeof(u64);
	worker->resolver.max_stack = job->plan->query->max_stack;
	while (bits < MAX_CACHE_BITS && (u64)BYTES_PER_CACHE_ENTRY << bits < bytes &&
	       !job->plan->ignores_addresses)
		bits++;
	worker->addr_cache_shift = 64 - (bits - 1);
	intern_row(worker, hidden);
	return worker;
}

static void end_input(struct worker *worker)
{
	table_free(&worker->threads);
	worker->thread = NULL;
	group_counters_free(&worker->counters);
	resolver_release(&worker->resolver);
}

void worker_begin_input(struct worker *worker)
{
	if (!worker->addr_cache)
		worker->addr_cache = xcalloc_aligned(CACHE_WAYS * sizeof(*worker->addr_cache)
						     << (64 - worker->addr_cache_shift));
	if (worker->resolver.recording != worker->job->scan->recording)
		end_input(worker);
	worker->resolver.recording = worker->job->scan->recording;
	worker->entry = (struct entry){ .profile = worker->job->profile,
					.catalog = worker->job->catalog,
					.texts = &worker->texts,
					.input = worker->job->catalog->input,
					.processes = &worker->job->scan->processes };
	while (worker->by_histogram.len < worker->job->nr_histograms)
		vec_push(&worker->by_histogram, (struct event_counts){});
}

void worker_finish(struct worker *worker)
{
	callchain_finish(worker);
	end_input(worker);
	free(worker->addr_cache);
	worker->addr_cache = NULL;
	vec_free(&worker->stack.words);
	vec_free(&worker->stack.frames);
	free(worker->stack.lookups);
	worker->stack.lookups = NULL;
	vec_free(&worker->open_rows);
	vec_free(&worker->texts.scratch);
	vec_free(&worker->batch.records);
}

void worker_free_rows(struct worker *worker)
{
	struct row_counts *counts = &worker->counts;

	for (u32 row = 0; counts->values && row < worker->rows.len; row++)
		sketch_free(&counts->values[row]);
	table_release(&worker->rows);
	free(counts->self);
	free(counts->children);
	free(counts->open);
	free(counts->values);
	*counts = (struct row_counts){};
}

void worker_free(struct worker *worker)
{
	worker_finish(worker);
	table_release(&worker->contexts);
	worker_free_rows(worker);
	table_free(&worker->frames);
	table_free(&worker->nodes);
	table_free(&worker->roots);
	table_free(&worker->slices);
	vec_for_each(counts, &worker->by_histogram) {
		sample_list_free(&counts->worst.samples);
		sample_list_free(&counts->first.samples);
	}
	vec_free(&worker->by_histogram);
	free(worker);
}

struct cached_thread *worker_find_thread(struct worker *worker, const struct sample *sample,
					 u64 time)
{
	u64 key = (u64)sample->tid << 32 | sample->pid;
	struct cached_thread *thread = table_add(&worker->threads, &key);
	const struct job *job = worker->job;
	const char *comm = thread->view.comm;

	worker->thread = thread;
	if (thread->task && time >= thread->view.since && time < thread->view.until)
		return thread;
	spaces_view(job->scan->spaces, sample->pid, sample->tid, time, &thread->view);
	if (!thread->task || comm != thread->view.comm) {
		thread->task = catalog_task(job->catalog, job->host, thread->view.comm, sample->pid,
					    sample->tid);
		thread->hidden = !filter_task(&worker->plan->filter, &thread->task->task);
		thread->event = NULL;
	}
	return thread;
}

/* The innermost callers that match -p, and that are the program's own. */
static void find_callers(struct hist_iter *iter, struct entry *entry)
{
	struct worker *worker = iter->worker;
	unsigned int wanted = worker->plan->needs & (NEEDS_PARENT | NEEDS_PROGRAM);
	u32 context = rowless_context(worker);

	entry->parent = entry->program = NULL;
	for (struct chain_cursor at = CHAIN_START; wanted && chain_next(&iter->chain, &at);) {
		u32 frame = addr_cache_find(worker, view_maps(&iter->thread->view, at.cpumode),
					    make_tag(context, at.cpumode, at.flags), at.ip)
				    ->frame;
		const struct known_site *site = worker->frames.items[frame].location.site;

		if (site->parent && wanted & NEEDS_PARENT) {
			entry->parent = site;
			wanted &= ~NEEDS_PARENT;
		}
		if (site->program && wanted & NEEDS_PROGRAM) {
			entry->program = site;
			wanted &= ~NEEDS_PROGRAM;
		}
	}
}

void iter_set_context(struct hist_iter *iter)
{
	const struct job_event *event = iter_event(iter);
	struct cached_thread *thread = iter->thread;
	struct worker *worker = iter->worker;
	const struct plan *plan = worker->plan;
	struct entry *entry = iter_entry(iter);
	u64 *words = worker->words;

	if (plan->needs & (NEEDS_PARENT | NEEDS_PROGRAM))
		find_callers(iter, entry);
	words[0] = event->histogram;
	if (thread->hidden || (plan->query->exclude_other && !entry->parent))
		words[0] |= KEY_HIDDEN;
	for (size_t i = 0; i < plan->nr_keys; i++) {
		words[1 + i] = 0;
		entry->field = event->fields ? event->fields[i] : NULL;
		if (plan->keys[i].scope <= SCOPE_SAMPLE && !(words[0] & KEY_HIDDEN) &&
		    !key_word(&plan->keys[i], entry, &words[1 + i]))
			words[0] |= KEY_MISSING(i);
	}
	if (plan->ignores_addresses)
		thread->row = words[0] & KEY_HIDDEN ? HIDDEN_ROW : intern_row(worker, words);
	else
		thread->context = table_intern(&worker->contexts, words, worker->key_size);
	if (thread->event != iter->sample->event && plan->gather & GATHER_STACKS)
		thread->root = callchain_root(worker, thread->task, event->histogram);
	thread->event = iter->sample->event;
	thread->counts = &worker->by_histogram.items[event->histogram];
}

u32 worker_row_of(struct worker *worker, u32 context, const struct addr_location *at,
		  const struct addr_location *from, const struct branch *branch)
{
	struct entry *entry = &worker->entry;
	const struct plan *plan = worker->plan;
	u64 *words = worker->words;

	memcpy(words, worker_context(worker, context), worker->key_size);
	if (words[0] & KEY_HIDDEN || at->site->hidden)
		return HIDDEN_ROW;
	entry->at = at;
	entry->from = from;
	entry->branch = branch;
	for (size_t i = 0; i < plan->nr_keys; i++) {
		const struct key *key = &plan->keys[i];
		bool of_source = key->flags & KEY_FROM;

		if (key->scope > SCOPE_SAMPLE)
			key_word(key, entry, &words[1 + i]);
		if (key->flags & KEY_SYMBOL)
			words[0] |= (u64)(of_source ? from : at)->site->site.level
				    << KEY_LEVEL_SHIFT(of_source);
	}
	return intern_row(worker, words);
}
