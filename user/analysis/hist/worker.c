// SPDX-License-Identifier: GPL-2.0
#include "analysis/hist/worker.h"

#include "analysis/hist/stack.h"

static u32 intern_row(struct worker *worker, const u64 *words)
{
	struct tallies *tallies = &worker->tallies;
	u32 known = worker->rows.len, row = words_intern(&worker->rows, words, worker->key_size);

	if (row < known)
		return row;
	if (row == tallies->room) {
		tallies->room = 2 * row + 64;
		tallies->self = xrealloc(tallies->self, tallies->room, sizeof(*tallies->self));
		tallies->children =
			xrealloc(tallies->children, tallies->room, sizeof(*tallies->children));
		tallies->open = xrealloc(tallies->open, tallies->room, sizeof(*tallies->open));
		tallies->kernel =
			xrealloc(tallies->kernel, tallies->room, sizeof(*tallies->kernel));
	}
	tallies->self[row] = tallies->children[row] = (struct count){};
	tallies->open[row] = false;
	tallies->kernel[row] = 0;
	return row;
}

struct worker *worker_new(struct job *job)
{
	struct worker *worker = xcalloc(1, sizeof(*worker));
	u64 hidden[1 + MAX_KEYS] = { KEY_HIDDEN };
	unsigned int bits = MIN_SPOT_BITS;

	worker->job = job;
	worker->plan = job->plan;
	worker->key_size = (1 + job->plan->nr_keys) * sizeof(u64);
	worker->totals = xcalloc(job->nr_histograms, sizeof(*worker->totals));
	while (bits < MAX_SPOT_BITS && (u64)BYTES_PER_SPOT << bits < job->scan->samples.bytes)
		bits++;
	worker->spot_shift = 64 - bits;
	worker->spots = xcalloc_aligned(sizeof(struct spot) << bits);
	intern_row(worker, hidden);
	return worker;
}

void worker_release(struct worker *worker)
{
	twigs_finish(worker);
	free(worker->spots);
	worker->spots = NULL;
	table_free(&worker->threads);
	group_counters_free(&worker->counters);
	vec_free(&worker->stack.words);
	vec_free(&worker->stack.steps);
	free(worker->stack.levels);
	worker->stack.levels = NULL;
	vec_free(&worker->open_rows);
	callers_free(&worker->callers);
	vec_free(&worker->scratch);
	vec_free(&worker->batch.records);
}

void worker_free_rows(struct worker *worker)
{
	table_release(&worker->rows);
	free(worker->tallies.self);
	free(worker->tallies.children);
	free(worker->tallies.open);
	free(worker->tallies.kernel);
	worker->tallies = (struct tallies){};
}

void worker_free(struct worker *worker)
{
	worker_release(worker);
	table_release(&worker->contexts);
	worker_free_rows(worker);
	table_free(&worker->frames);
	table_free(&worker->twigs);
	table_free(&worker->roots);
	table_free(&worker->slices);
	free(worker->totals);
	free(worker);
}

struct thread *worker_find_thread(struct worker *worker, const struct sample *sample, u64 time)
{
	u64 key = (u64)sample->tid << 32 | sample->pid;
	struct thread *thread = table_add(&worker->threads, &key);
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

/* The innermost caller that matches -p. */
static const struct known_site *find_parent(struct worker *worker, struct thread *thread,
					    const struct visit *visit)
{
	const u64 no_rows[1 + MAX_KEYS] = { KEY_HIDDEN };
	u32 cpumode = PERF_RECORD_MISC_USER;

	thread->context = words_intern(&worker->contexts, no_rows, worker->key_size);
	for (size_t i = 0; i < visit->chain_len; i++) {
		const struct known_site *site;
		u64 word = visit->chain[i];
		u32 frame;

		cpumode = chain_cpumode(word, cpumode);
		if (is_chain_marker(word))
			continue;
		frame = spot_in(worker, thread, cpumode, 0, word)->frame;
		site = worker->frames.items[frame].place.site;
		if (site->parent)
			return site;
	}
	return NULL;
}

static u32 find_root(struct worker *worker, const struct known_task *task, u32 histogram)
{
	struct root_key key = { task, histogram };
	const struct root *root = table_add(&worker->roots, &key);
	u64 path = hash_mix(0, table_index(&worker->roots, root));
	struct twig *twig = table_add(&worker->twigs, &path);

	twig->parent = NO_INDEX;
	twig->frame = table_index(&worker->roots, root);
	return table_index(&worker->twigs, twig);
}

void worker_set_context(struct worker *worker, struct thread *thread, struct visit *visit)
{
	const struct plan *plan = worker->plan;
	const struct event *event = visit->sample->event;
	u32 histogram = worker->job->histogram_of[event->index];
	u64 words[1 + MAX_KEYS];
	struct entry entry = {
		.catalog = worker->job->catalog,
		.task = &thread->task->task,
		.sample = visit->sample,
		.view = &thread->view,
		.format = plan->needs & NEEDS_FORMAT ?
				  formats_find(worker->job->scan->formats, event) :
				  NULL,
		.scratch = &worker->scratch,
	};

	if (plan->needs & NEEDS_PARENT)
		entry.parent = find_parent(worker, thread, visit);
	words[0] = histogram;
	if (thread->hidden || (plan->options->exclude_other && !entry.parent))
		words[0] |= KEY_HIDDEN;
	for (size_t i = 0; i < plan->nr_keys; i++) {
		const struct key *key = &plan->keys[i];

		words[1 + i] = key->scope <= SCOPE_SAMPLE ? key->word(key, &entry) : 0;
	}
	thread->context = words_intern(&worker->contexts, words, worker->key_size);
	if (thread->event != event && plan->gather & GATHER_STACKS)
		thread->root = find_root(worker, thread->task, histogram);
	thread->event = event;
	thread->total = &worker->totals[histogram];
}

u32 worker_row_of(struct worker *worker, u32 context, struct entry *entry)
{

	const struct plan *plan = worker->plan;
	u64 words[1 + MAX_KEYS];
	u32 kernel = 0, row;

	memcpy(words, worker_context(worker, context), worker->key_size);
	if (words[0] & KEY_HIDDEN || entry->at->site->hidden)
		return HIDDEN_ROW;
	entry->catalog = worker->job->catalog;
	entry->scratch = &worker->scratch;
	for (size_t i = 0; i < plan->nr_keys; i++) {
		const struct key *key = &plan->keys[i];

		if (key->scope <= SCOPE_SAMPLE)
			continue;
		words[1 + i] = key->word(key, entry);
		kernel |= (u32)(key->flags & KEY_FROM ? entry->from : entry->at)->site->site.kernel
			  << i;
	}
	row = intern_row(worker, words);
	if (kernel)
		worker->tallies.kernel[row] |= kernel;
	return row;
}
