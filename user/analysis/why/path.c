// SPDX-License-Identifier: GPL-2.0
/* Walks a span's time back through its thread's waits, and through the threads that ended them. */
#include "analysis/why/path.h"

#include "analysis/span/pairer.h"

/* A chain of more wakers than this ends at its last wait. */
#define MAX_WAKERS 32
/* See final_waker(). */
#define MAX_RETRIES 64
#define LONGEST_RETRY (200 * NSEC_PER_USEC)

struct walk {
	struct critical_paths *paths;
	struct why_history *history;
	u16 pairer;
	/* Of a goroutine's span: the function that its own stacks have, and its length. Else NULL. */
	const char *function;
	u64 length;
};

/* A piece of one thread's time that holds up the link @parent. */
struct piece {
	u64 from, to;
	u32 parent, depth;
	/* The CPU that the thread was on at @to, or NO_ID. */
	u32 cpu;
};

/* Threads that queue for one lock wake each other at one place, which is one link of the chain. */
static u32 link_to(struct walk *walk, u32 parent, u32 stack, enum thread_state state)
{
	struct critical_paths *paths = walk->paths;
	struct link sought = { { parent, stack_named(&walk->history->stacks, stack)->place,
				 state } };
	const struct link *link = parent == NO_INDEX ? NULL : &paths->links.items[parent];

	if (!link || link->key.place != sought.key.place || link->key.state != state)
		link = table_add(&paths->links, &sought.key);
	return table_index(&paths->links, link);
}

static u32 add(struct walk *walk, enum cause_kind kind, u32 link, u32 stack, u32 pool, u64 amount)
{
	struct critical_paths *paths = walk->paths;
	struct cause sought = { .key = { link, stack, pool, walk->pairer, kind } };
	struct cause *cause = table_add(&paths->causes, &sought.key);
	u32 index = table_index(&paths->causes, cause);

	if (cause->part >= paths->parts.len || paths->parts.items[cause->part].cause != index) {
		cause->part = paths->parts.len;
		vec_push(&paths->parts, { index, 0 });
	}
	paths->parts.items[cause->part].amount += amount;
	return index;
}

/* A thread goes on with other goroutines while that of a span is parked. */
static bool is_other_goroutine(struct walk *walk, const struct piece *piece, u32 stack)
{
	if (!walk->function || piece->parent != NO_INDEX ||
	    stack_is_within(&walk->history->stacks, stack, walk->function))
		return false;
	return walk->paths->lost_goroutine = true;
}

/* How much of @piece, in which @thread was running, went to others than the span's goroutine. */
static u64 others_share(struct walk *walk, const struct thread_history *thread,
			const struct piece *piece)
{
	size_t first = moments_after(&thread->samples, piece->from), others = 0,
	       count = moments_after(&thread->samples, piece->to) - first;
	u64 length = piece->to - piece->from;

	if (!count) {
		walk->paths->lost_goroutine |= length < walk->length;
		return length < walk->length ? length : 0;
	}
	for (size_t i = first; i < first + count; i++)
		others += is_other_goroutine(walk, piece, thread->samples.items[i].stack);
	return (u64)((__uint128_t)length * others / count);
}

/* Adds those of @samples that lie within @piece, but for those of the thread @except. */
static void add_samples(struct walk *walk, const struct moments *samples, const struct piece *piece,
			u32 pool, u32 except)
{
	for (size_t i = moments_after(samples, piece->from);
	     i < samples->len && samples->items[i].time <= piece->to; i++) {
		const struct moment *sample = &samples->items[i];

		if (sample->waker != except && !is_other_goroutine(walk, piece, sample->stack))
			add(walk, pool == NO_INDEX ? CAUSE_MEANWHILE : CAUSE_SAMPLE,
			    link_to(walk, piece->parent, sample->stack, STATE_RUNNING),
			    sample->stack, pool, sample->length);
	}
}

static u32 stack_of_thread(struct walk *walk, struct thread_history *thread, u64 time)
{
	if (time >= thread->stack_until)
		thread->stack = stacks_add_thread(&walk->history->stacks, thread->pid, thread->key,
						  time, &thread->stack_until);
	return thread->stack;
}

static void add_unknown(struct walk *walk, struct thread_history *thread, const struct piece *piece,
			u64 amount)
{
	u32 stack = stack_of_thread(walk, thread, piece->to);

	add(walk, CAUSE_UNEXPLAINED, link_to(walk, piece->parent, stack, STATE_NONE), stack,
	    NO_INDEX, amount);
}

static void add_running(struct walk *walk, struct thread_history *thread, struct piece piece)
{
	u64 known = min(max(piece.from, walk->history->whole_since), piece.to);
	u32 stack, pool;
	u64 others;

	if (piece.from < known)
		add_unknown(walk, thread, &piece, known - piece.from);
	if (known == piece.to)
		return;
	piece.from = known;
	others =
		walk->function && piece.parent == NO_INDEX ? others_share(walk, thread, &piece) : 0;
	if (others)
		add_unknown(walk, thread, &piece, others);
	if (others == piece.to - piece.from)
		return;
	stack = stack_of_thread(walk, thread, piece.to);
	pool = add(walk, CAUSE_POOL, link_to(walk, piece.parent, stack, STATE_RUNNING), stack,
		   NO_INDEX, piece.to - piece.from - others);
	add_samples(walk, &thread->samples, &piece, pool, NO_ID);
}

/* The thread @tid waited at @stack for @piece.cpu, so the cause is whatever ran there. */
static void add_runnable(struct walk *walk, u32 tid, u32 stack, struct piece piece)
{
	u64 cpu = piece.cpu;
	const struct cpu_history *rivals =
		cpu == NO_ID ? NULL : table_find(&walk->history->cpus, &cpu);
	u32 pool;

	piece.parent = link_to(walk, piece.parent, stack, STATE_RUNNABLE);
	pool = add(walk, CAUSE_POOL, piece.parent, stack, NO_INDEX, piece.to - piece.from);
	if (rivals)
		add_samples(walk, &rivals->samples, &piece, pool, tid);
}

static void add_thread(struct walk *walk, struct thread_history *thread, struct piece piece);

/*
 * A thread that is woken by a timeout, and at once waits again at the same place, is still waiting
 * for whoever wakes it in the end, or has not been woken at all.
 */
static u32 final_waker(const struct thread_history *thread, const struct moment *wait)
{
	const struct moment *last =
		min(thread->waits.len - 1, (size_t)(wait - thread->waits.items) + MAX_RETRIES) +
		thread->waits.items;

	for (const struct moment *next = wait + 1;
	     wait->waker == WOKEN_BY_INTERRUPT && next <= last; next++) {
		if (next->time - next->length > next[-1].time + LONGEST_RETRY)
			break;
		if (next->state != STATE_BLOCKED)
			continue;
		if (next->stack != wait->stack)
			break;
		if (next->waker <= NOT_WOKEN_YET)
			return next->waker;
	}
	return wait->waker;
}

/* Whoever completes a read or a write is not why it took so long, so a chain ends at the disk. */
static void add_blocked(struct walk *walk, const struct moment *wait, u64 tid, struct piece piece)
{
	u64 length = piece.to - piece.from;
	bool on_disk = stack_named(&walk->history->stacks, wait->stack)->on_disk;
	struct thread_history *waker = table_find(&walk->history->threads, &tid);
	enum cause_kind kind = CAUSE_UNEXPLAINED;

	piece.parent = link_to(walk, piece.parent, wait->stack, STATE_BLOCKED);
	piece.cpu = NO_ID;
	if (waker && tid != WAKER_UNKNOWN && !on_disk && piece.depth++ < MAX_WAKERS)
		return waker->watched ? add_thread(walk, waker, piece) :
					add_unknown(walk, waker, &piece, length);
	if (tid == NOT_WOKEN_YET)
		kind = CAUSE_STILL_WAITING;
	else if (on_disk)
		kind = CAUSE_WAIT;
	else if (tid == WOKEN_BY_INTERRUPT)
		kind = CAUSE_WAIT_FOR_INTERRUPT;
	add(walk, kind, piece.parent, wait->stack, NO_INDEX, length);
}

/* A wait names the CPU that the thread left, so the one that it got is that of what came next. */
static u32 cpu_after(const struct thread_history *thread, size_t wait, u32 last_cpu)
{
	const struct moment *this = &thread->waits.items[wait];
	const struct moment *next = wait + 1 < thread->waits.len ? this + 1 : NULL;
	size_t sample = moments_after(&thread->samples, this->time);

	if (sample < thread->samples.len &&
	    (!next || thread->samples.items[sample].time < next->time))
		return thread->samples.items[sample].cpu;
	return next ? next->cpu : last_cpu != NO_ID ? last_cpu : this->cpu;
}

static void add_thread(struct walk *walk, struct thread_history *thread, struct piece piece)
{
	struct piece part = piece;

	part.to = piece.from;
	for (size_t i = moments_after(&thread->waits, piece.from);
	     i < thread->waits.len && part.to < piece.to; i++) {
		const struct moment *wait = &thread->waits.items[i];

		part.from = part.to;
		part.to = min(max(wait->time - wait->length, part.from), piece.to);
		add_running(walk, thread, part);
		part.from = part.to;
		part.to = min(wait->time, piece.to);
		if (part.from == part.to)
			continue;
		if (is_other_goroutine(walk, &part, wait->stack)) {
			add_unknown(walk, thread, &part, part.to - part.from);
		} else if (wait->state == STATE_BLOCKED) {
			add_blocked(walk, wait, final_waker(thread, wait), part);
		} else {
			part.cpu = cpu_after(thread, i, piece.cpu);
			add_runnable(walk, thread->key, wait->stack, part);
		}
	}
	piece.from = part.to;
	add_running(walk, thread, piece);
}

static bool is_side(const struct pairer *pairer, const char *name)
{
	return !strcmp(pairer->first[SPAN_BEGIN]->side.event->name, name) ||
	       !strcmp(pairer->first[SPAN_END]->side.event->name, name);
}

static void add_records(struct walk *walk, const struct pairer *pairer, const struct piece *piece)
{
	table_for_each(event, &walk->history->events) {
		size_t count = moments_after(&event->records, piece->to) -
			       moments_after(&event->records, piece->from);

		if (count && !is_side(pairer, event->key))
			add(walk, CAUSE_RECORDS, NO_INDEX,
			    table_index(&walk->history->events, event), NO_INDEX, count);
	}
}

void critical_path_find(struct critical_paths *paths, const struct pairer *pairer,
			const struct span *span)
{
	const struct sample *sample = &span->sample;
	struct why_history *history = &paths->history;
	struct walk walk = { paths, history, pairer->index, .length = sample->period };
	struct piece whole = { sample->time, sample->time + sample->period, NO_INDEX, 0,
			       span->end_cpu };
	u64 tid = span->thread, all = NO_ID;
	struct thread_history *thread;
	const struct cpu_history *cpus;

	paths->parts.len = 0;
	if (span->thread != sample->tid)
		add_records(&walk, pairer, &whole);
	/* The idle task has no waits, and is on every CPU. */
	if (!tid || tid == NO_ID ||
	    (!history->has_waits && tid != sample->tid && pairer->kind != &wakeup_pairs)) {
		cpus = table_find(&history->cpus, &all);
		if (cpus)
			add_samples(&walk, &cpus->samples, &whole, NO_INDEX, NO_ID);
		return;
	}
	thread = table_add(&history->threads, &tid);
	thread->pid = thread->pid ?: sample->pid;
	/* No stack has an empty name, as none shows which of several goroutines it is of. */
	if (span->on_goroutine)
		walk.function =
			span->shares_function ? "" : stacks_function_of(&history->stacks, sample);
	/* The switch that ends such a span comes before the record of its wait. */
	if (pairer->kind == &wakeup_pairs)
		add_runnable(&walk, tid, stack_of_thread(&walk, thread, whole.to), whole);
	else if (history->has_waits)
		add_thread(&walk, thread, whole);
}

void chain_add_links(struct why_cause *cause, const struct critical_paths *paths, u32 index)
{
	const struct link *link = &paths->links.items[index];

	if (link->key.parent != NO_INDEX)
		chain_add_links(cause, paths, link->key.parent);
	vec_push(&cause->chain, { link->key.state, link_place(paths, link) });
}

void critical_paths_free(struct critical_paths *paths)
{
	history_free(&paths->history);
	table_free(&paths->links);
	table_free(&paths->causes);
	vec_free(&paths->parts);
}
