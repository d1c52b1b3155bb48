/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One thread's part of the counting. It has its own tables and takes no lock for a sample.
 *
 *   context  an event, with the words of the keys that do not look at code addresses
 *   frame    a function (or an address, when the keys tell them apart) in a context
 *   row      a context with the words of the other keys; many frames may fall in one
 *
 * A cache leads from a sampled address straight to its frame and row.
 */
#ifndef PROFRING_ANALYSIS_COUNT_WORKER_H
#define PROFRING_ANALYSIS_COUNT_WORKER_H

#include "analysis/count/plan.h"
#include "analysis/count/scan.h"
#include "base/sketch.h"
#include "decode/input/batch.h"
#include "decode/perf/group.h"
#include "resolve/resolver.h"

/* How one event of the input is counted. */
struct job_event {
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
	struct catalog *catalog;
	const struct profile *profile;
	const struct scan *scan;
	/* By event index. */
	VEC(struct job_event) events;
	size_t nr_histograms;
	const char *host;
	/* The plan is plain, and the samples of the input suit count_fixed(). */
	bool fixed;
	bool failed;
	/* In the batches before this one, all but the kernel's samples have been counted. */
	size_t half_done;
};

/*
 * The key of a context or of a row is one word with its histogram's index and these flags, and then
 * one word for each sort key.
 */
#define KEY_HIDDEN (1ULL << 32)
#define KEY_MISSING(column) (1ULL << (33 + (column)))
/* Where a row keeps the cell.level of its symbol, or with @from of a branch's source. */
#define KEY_LEVEL_SHIFT(from) (33 + MAX_KEYS + ((from) ? 7 : 0))
#define KEY_LEVELS (U64_MAX << KEY_LEVEL_SHIFT(false))

/*
 * By row. Counting waits on memory more than anything, so what it touches is packed apart from
 * the rows' keys.
 */
struct row_counts {
	struct count *self, *children;
	/* The cumulative iterator has the row open. */
	bool *open;
	/* Only under --value. */
	struct sketch *values;
	size_t room;
};

/* Takes what the filters reject, so that counting needs no test. */
#define HIDDEN_ROW 0

/* A tag says how to look an address up: RESOLVE_* flags, the cpumode, and the context's index. */
#define TAG_FLAGS (RESOLVE_RETURN | RESOLVE_INLINES)
#define TAG_CPUMODE_SHIFT 2
#define TAG_CONTEXT_SHIFT 5
/* The tag of the frame that stands for a truncated stack's missing callers. */
#define TAG_CUT U32_MAX

struct frame_key {
	u32 tag;
	/* The frame that this one is inlined in, or NO_INDEX. */
	u32 outer;
	struct object *object;
	const struct symbol *symbol;
	u64 addr;
};

struct hist_frame {
	struct frame_key key;
	struct addr_location location;
	/* What the call tree shows: the location's site, or under GATHER_LINES one of its lines. */
	const struct known_site *node_site;
	/* Kept only for those with no symbol, and under GATHER_ADDRESSES. */
	struct count self;
	u32 row;
};

/* Sampled addresses that all lead to the same frame. */
struct addr_cache_entry {
	/* The first one's key: see addr_cache_key(). */
	u64 start, size;
	/* The innermost frame there, and its row. */
	u32 frame, row;
	bool named, inlined;
} __attribute__((aligned(32)));

/* A small input gets a small cache, whose pages cost less to touch. */
#define MIN_CACHE_BITS 8
#define MAX_CACHE_BITS 16
#define BYTES_PER_CACHE_ENTRY 128

/* The first few samples in some order. It holds up to twice as many between sortings. */
struct ranking {
	struct sample_list samples;
	/* Once it has been sorted and cut: the last that was kept. */
	bool full;
	u64 last_value, last_time;
};

/* A worker's part of one histogram, apart from the rows and the tree. */
struct event_counts {
	struct count total, stacks, cuts[NR_CUTS];
	struct ranking worst, first;
};

struct cached_thread {
	u64 key;
	struct thread_view view;
	const struct known_task *task;
	bool hidden;
	/* As of its last sample. @row is set only under plan.ignores_addresses. */
	const struct event *event;
	u32 context, root, row;
	struct event_counts *counts;
};

/*
 * A node of the worker's call tree. Its key is a 64-bit hash of the frames from its root down, so
 * a stack that was seen before is found with one lookup rather than one for each frame.
 */
struct callchain_node {
	u64 key;
	/* A root has NO_INDEX, and an index in worker.roots. */
	u32 parent, frame;
	struct count self;
};

struct root {
	struct root_key {
		const struct known_task *task;
		u64 histogram;
	} key;
};

struct node_slice {
	/* A hash of the node's key and the slice's time. */
	u64 key;
	struct slice slice;
};

struct stack_frame {
	u32 row, frame;
	/* The key of its node. */
	u64 path;
};

#define PENDING_SAMPLES 8

/* A sample that waits to be counted in the tree. A count of zero marks a free one. */
struct pending_sample {
	VEC(struct stack_frame) frames;
	/* The keys of its node and of its slice. */
	u64 path, slice_key;
	u32 root;
	struct slice slice;
};

/* The last sample's stack, outermost first. The next one mostly shares its base. */
struct stack {
	/* One for each word of the chain, markers included. */
	VEC(u64) words;
	struct stack_word {
		/* Where and how the word is looked up. @set is NULL for a marker. */
		struct addr_cache_entry *set;
		u64 key;
		const struct maps *maps;
		u32 tag;
		/* The number of frames up to and including this word's. */
		u32 frames;
	} * lookups;
	VEC(struct stack_frame) frames;
	/* How many of the frames were the previous sample's too. */
	size_t kept;
	/* What the words were resolved under. */
	const struct maps *user, *kernel;
	u32 context, root;
};

struct open_row {
	u32 row;
	/* This is the row's outermost frame on the stack. */
	bool first;
	/* Samples at or below this frame, not yet given to the row. */
	struct count pending;
};

struct worker {
	struct job *job;
	const struct plan *plan;
	size_t key_size;
	/* The key of the context or row that is being looked up. */
	u64 words[1 + MAX_KEYS];

	struct table contexts, rows;
	struct row_counts counts;
	TABLE(struct hist_frame) frames;
	TABLE(struct callchain_node) nodes;
	TABLE(struct root) roots;
	TABLE(struct node_slice) slices;
	struct pending_sample pending[PENDING_SAMPLES];
	u32 next_pending;
	VEC(struct event_counts) by_histogram;
	/* Samples that were shown, whose id was no event's, and that had no branch stack for -b. */
	u64 samples, strays, branchless;

	struct addr_cache_entry *addr_cache;
	unsigned int addr_cache_shift;
	TABLE(struct cached_thread) threads;
	struct cached_thread *thread;
	struct group_counters counters;
	struct stack stack;
	VEC(struct open_row) open_rows;
	struct resolver resolver;
	/* The chain of a sample that has no callers: a marker, and its own address. */
	u64 lone_frame[2];
	struct text_cache texts;
	/* What keys look at. The members that are of the input are set once. */
	struct entry entry;
	struct batch batch;
	/* A bit for each cpumode whose samples to take from the batch. */
	u32 cpumodes;
	struct error error;
};

/* A sample on its way through an iterator. */
struct hist_iter {
	struct worker *worker;
	const struct sample *sample;
	struct cached_thread *thread;
	/* One sample and its period; for the later parts of a wait, no sample and their length. */
	struct count count;
	/* The part of a wait that is being counted. For other samples, both are the sample's time. */
	u64 start, end;
	/* The row of the sample's own address. */
	u32 row;
	/* The iterator's position. */
	size_t at;
	/* Never empty; only under plan.reads_chains. */
	struct chain chain;
};

static inline const struct job_event *iter_event(const struct hist_iter *iter)
{
	return &iter->worker->job->events.items[iter->sample->event->index];
}

/* What the keys of threads and of samples may look at. */
static inline struct entry *iter_entry(const struct hist_iter *iter)
{
	struct entry *entry = &iter->worker->entry;

	entry->task = &iter->thread->task->task;
	entry->sample = iter->sample;
	entry->time = iter->start;
	entry->view = &iter->thread->view;
	entry->format = iter_event(iter)->format;
	return entry;
}

/* Adds @iter's sample to @row itself, and to its event's total. */
static inline void iter_count(const struct hist_iter *iter, u32 row)
{
	count_add(&iter->worker->counts.self[row], iter->count);
	count_add(&iter->thread->counts->total, iter->count);
}

/* An iterator's add_first. */
static inline void iter_count_own(struct hist_iter *iter)
{
	iter_count(iter, iter->row);
}

static inline u64 *worker_context(const struct worker *worker, u32 context)
{
	return (u64 *)((char *)worker->contexts.items + context * worker->key_size);
}

/* For looking up addresses that are not to be counted, and so make no rows. */
static inline u32 rowless_context(struct worker *worker)
{
	static const u64 hidden[1 + MAX_KEYS] = { KEY_HIDDEN };

	return table_intern(&worker->contexts, hidden, worker->key_size);
}

static inline u64 *worker_row(const struct worker *worker, u32 row)
{
	return (u64 *)((char *)worker->rows.items + row * worker->key_size);
}

/* @bytes is the size of all the samples that it may come to count. */
struct worker *worker_new(struct job *job, u64 bytes);
/* Gets ready for the input that the job is now of. The counts go on from the inputs before. */
void worker_begin_input(struct worker *worker);
/* Frees all but the counts. */
void worker_finish(struct worker *worker);
void worker_free_rows(struct worker *worker);
void worker_free(struct worker *worker);

struct cached_thread *worker_find_thread(struct worker *worker, const struct sample *sample,
					 u64 time);
/* Sets the context of @iter's thread for @iter's sample. */
void iter_set_context(struct hist_iter *iter);
/* The row for an address in @context. For a branch, @at is its target. */
u32 worker_row_of(struct worker *worker, u32 context, const struct addr_location *at,
		  const struct addr_location *from, const struct branch *branch);

#endif
