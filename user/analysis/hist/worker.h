/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One thread's share of the counting. It has its own tables and takes no lock for a sample.
 *
 *   context  an event, with the words of the keys that do not look at code addresses
 *   frame    a function (or an address, when the keys tell them apart) in a context
 *   row      a context with the words of the other keys; many frames may fall in one
 *
 * A cache leads from a sampled address straight to its frame and row.
 */
#ifndef PROFRING_ANALYSIS_HIST_WORKER_H
#define PROFRING_ANALYSIS_HIST_WORKER_H

#include "decode/batch.h"
#include "decode/group.h"
#include "analysis/hist/plan.h"
#include "analysis/hist/scan.h"
#include "resolve/unwind/callers.h"

/* What the workers on one input share. */
struct job {
	const struct plan *plan;
	const struct scan *scan;
	struct catalog *catalog;
	/* The histogram of each of the input's events. */
	u32 *histogram_of;
	size_t nr_histograms;
	const char *host;
	bool failed;
	/* In the batches before this one, all but the kernel's samples have been counted. */
	size_t half_done;
};

/* A context's or a row's key: this word, then one for each sort key. */
#define KEY_HIDDEN (1ULL << 32)

/*
 * By row. Counting waits on memory more than anything, so what it touches is packed apart from
 * the rows' keys.
 */
struct tallies {
	struct count *self, *children;
	/* The cumulative iterator has the row open. */
	bool *open;
	/* A bit for each column whose symbol was the kernel's. */
	u16 *kernel;
	size_t room;
};

/* Takes what the filters reject, so that counting needs no test. */
#define HIDDEN_ROW 0

/* With a context's index above them, these say how to look an address up. */
enum {
	VIEW_KERNEL = 1,
	VIEW_INLINES = 2,
	/* A return address, whose call lies just before it. Only with VIEW_INLINES. */
	VIEW_RETURN = 4,
	VIEW_SHIFT = 3
};

struct frame_key {
	u32 view;
	/* The frame that this one is inlined in, or NO_INDEX. */
	u32 outer;
	struct object *object;
	const struct symbol *symbol;
	u64 addr;
};

struct frame {
	struct frame_key key;
	struct place place;
	/* Kept only for those with no symbol, and under GATHER_ADDRESSES. */
	struct count self;
	u32 row;
};

/* Sampled addresses that all lead to the same frame. */
struct spot {
	u64 start;
	/* The struct maps that they are addresses in, or the object that they are offsets in. */
	const void *owner;
	u32 view;
	/* The innermost frame there, and its row. */
	u32 frame, row;
	u16 size;
	bool named, inlined;
};

/* A small input gets a small cache, whose pages cost less to touch. */
#define MIN_SPOT_BITS 8
#define MAX_SPOT_BITS 16
#define BYTES_PER_SPOT 1024

struct thread {
	u64 key;
	struct thread_view view;
	const struct known_task *task;
	bool hidden;
	/* As of its last sample. */
	const struct event *event;
	u32 context, root;
	struct count *total;
};

/*
 * A node of the worker's call tree. Its key is a 64-bit hash of the frames from its root down, so
 * a stack that was seen before is found with one lookup rather than one for each frame.
 */
struct twig {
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

struct twig_slice {
	/* A hash of the twig's key and the slot. */
	u64 key;
	u32 twig, slot;
	struct count count;
};

struct step {
	u32 row, frame;
	/* The key of its twig. */
	u64 path;
};

#define WAITING_LEAVES 8

/* A sample that has yet to be counted in the tree; or, with no samples, a free place. */
struct leaf {
	VEC(struct step) steps;
	/* The keys of its twig and of its slice. */
	u64 path, slice;
	u32 root, slot;
	struct count count;
};

/* The last sample's stack, outermost first. The next one mostly shares its base. */
struct stack {
	/* One for each word of the chain, markers included. */
	VEC(u64) words;
	struct level {
		/* With the VIEW_* flags, how the word was looked up. */
		u16 cpumode, flags;
		/* The number of steps up to and including this word's. */
		u32 steps;
	} * levels;
	/* One for each frame. */
	VEC(struct step) steps;
	/* How many of the steps were the previous sample's too. */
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

	struct table contexts, rows;
	struct tallies tallies;
	TABLE(struct frame) frames;
	TABLE(struct twig) twigs;
	TABLE(struct root) roots;
	TABLE(struct twig_slice) slices;
	struct leaf leaves[WAITING_LEAVES];
	u32 next_leaf;
	/* By histogram. */
	struct count *totals;
	u64 samples, strays;

	struct spot *spots;

	unsigned int spot_shift;
	TABLE(struct thread) threads;
	struct thread *thread;
	struct group_counters counters;
	struct stack stack;
	VEC(struct open_row) open_rows;
	struct callers callers;
	/* The chain of a sample that has no callers: a marker, and its own address. */
	u64 lone_frame[2];
	struct buffer scratch;
	struct batch batch;
	/* A bit for each cpumode whose samples to take from it. */
	u32 cpumodes;
	struct error error;
};

/* A sample on its way through an iterator. */
struct visit {
	struct worker *worker;
	const struct sample *sample;
	const struct thread *thread;
	struct count *total;
	/* One sample, and its period. */
	struct count count;
	/* The row of the sample's own address. */
	u32 row;
	/* The iterator's place. */
	size_t at;
	/* Innermost first, with markers; only if the plan needs it. */
	const unaligned_u64 *chain;
	size_t chain_len;
};

/* Adds @visit's sample to @row itself, and to its event's total. */
static inline void visit_count(const struct visit *visit, u32 row)
{
	count_add(&visit->worker->tallies.self[row], visit->count);
	count_add(visit->total, visit->count);
}

/* An iterator's add_first. */
static inline void visit_count_own(struct visit *visit)
{
	visit_count(visit, visit->row);
}

/* The index of @words in a table whose entries are nothing but keys of @size bytes. */
static inline u32 words_intern(struct table *table, const u64 *words, size_t size)
{
	const char *entry = table_insert(table, words, size, size);

	return (u32)((entry - (const char *)table->items) / size);
}

static inline u64 *worker_context(const struct worker *worker, u32 context)
{
	return (u64 *)((char *)worker->contexts.items + context * worker->key_size);
}

static inline u64 *worker_row(const struct worker *worker, u32 row)
{
	return (u64 *)((char *)worker->rows.items + row * worker->key_size);
}

struct worker *worker_new(struct job *job);
/* Frees all but the counts. */
void worker_release(struct worker *worker);
void worker_free_rows(struct worker *worker);
void worker_free(struct worker *worker);
struct thread *worker_find_thread(struct worker *worker, const struct sample *sample, u64 time);
void worker_set_context(struct worker *worker, struct thread *thread, struct visit *visit);
/* The row for @entry's places in @context. */
u32 worker_row_of(struct worker *worker, u32 context, struct entry *entry);

#endif
