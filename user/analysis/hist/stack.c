// SPDX-License-Identifier: GPL-2.0
/*
 * Samples that follow one another in a file are mostly of one thread, and share most of their
 * stack. Only the words that differ from the last sample's are looked up.
 */
#include "analysis/hist/stack.h"

/* How many words hold the first @limit frames; 0 if they hold none. */
static size_t words_of_frames(const unaligned_u64 *chain, size_t len, size_t limit)
{
	size_t words = 0;

	while (len && is_chain_marker(chain[len - 1]))
		len--;
	if (len <= limit)
		return len;
	while (words < len && limit)
		limit -= !is_chain_marker(chain[words++]);
	return words;
}

void chain_gather(struct visit *visit)
{
	const struct sample *sample = visit->sample;
	struct worker *worker = visit->worker;
	struct callers *callers = &worker->callers;
	bool user = sample->cpumode == PERF_RECORD_MISC_USER;

	callers_find(callers, worker->job->scan->recording, visit->thread->view.user, sample,
		     worker->plan->max_stack);
	visit->chain = callers->words;
	visit->chain_len = words_of_frames(callers->words, callers->len, worker->plan->max_stack);
	if (visit->chain_len)
		return;
	worker->lone_frame[0] =
		sample->cpumode == PERF_RECORD_MISC_KERNEL ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_HV;
	worker->lone_frame[1] = sample->ip;
	visit->chain = worker->lone_frame + user;
	visit->chain_len = ARRAY_SIZE(worker->lone_frame) - user;
}

static inline void push_step(struct worker *worker, u32 frame, u32 row)
{
	vec_push(&worker->stack.steps, (struct step){ .row = row, .frame = frame });
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_INLINE_DEPTH at most. */
static void push_inlined(struct worker *worker, u32 index)
{
	const struct frame *frame = &worker->frames.items[index];

	if (frame->key.outer != NO_INDEX)
		push_inlined(worker, frame->key.outer);
	push_step(worker, index, frame->row);
}

static void push_word(struct worker *worker, const struct thread *thread, const struct level *level,
		      u64 word)
{
	const struct spot *spot = spot_in(worker, thread, level->cpumode, level->flags, word);

	if (unlikely(spot->inlined))
		push_inlined(worker, spot->frame);
	else if (spot->named || !worker->plan->options->hide_unresolved)
		push_step(worker, spot->frame, spot->row);
}

/* How many of the outermost words are the last sample's, and were resolved as these would be. */
static size_t shared_words(struct stack *stack, const struct visit *visit)
{
	const struct thread *thread = visit->thread;
	size_t most = min(stack->words.len, visit->chain_len), shared = 0;
	const unaligned_u64 *outermost = visit->chain + visit->chain_len - 1;

	if (stack->context != thread->context || stack->root != thread->root ||
	    stack->user != thread->view.user || stack->kernel != thread->view.kernel) {
		stack->context = thread->context;
		stack->root = thread->root;
		stack->user = thread->view.user;
		stack->kernel = thread->view.kernel;
		return 0;
	}
	while (shared < most && stack->words.items[shared] == *(outermost - shared))
		shared++;
	return shared;
}

static void trace_paths(struct worker *worker)
{
	struct stack *stack = &worker->stack;
	u64 path = stack->kept ? stack->steps.items[stack->kept - 1].path :
				 worker->twigs.items[stack->root].key;

	for (size_t i = stack->kept; i < stack->steps.len; i++)
		stack->steps.items[i].path = path = hash_mix(path, stack->steps.items[i].frame);
}

void stack_follow(struct visit *visit)
{
	struct worker *worker = visit->worker;
	struct stack *stack = &worker->stack;
	size_t len = visit->chain_len, shared = shared_words(stack, visit), at = len;
	u32 cpumode = PERF_RECORD_MISC_USER;

	if (len > stack->words.room) {
		vec_reserve(&stack->words, len);
		stack->levels = xrealloc(stack->levels, stack->words.room, sizeof(*stack->levels));
	}
	/*
	 * Markers act outward, so a shared word still changes its meaning with a marker within it.
	 */
	while (at) {
		u32 flags = chain_flags(worker->plan, visit->chain, len - at);
		u64 word = visit->chain[len - at--];

		cpumode = chain_cpumode(word, cpumode);
		if (at < shared && stack->levels[at].cpumode == cpumode &&
		    stack->levels[at].flags == flags)
			break;
		shared = min(shared, at);
		stack->words.items[at] = word;
		stack->levels[at] = (struct level){ .cpumode = cpumode, .flags = flags };
		spot_prefetch(worker, visit->thread, cpumode, flags, word);
	}
	stack->words.len = len;
	stack->kept = stack->steps.len = shared ? stack->levels[shared - 1].steps : 0;

	for (at = shared; at < len; at++) {
		if (!is_chain_marker(stack->words.items[at]))
			push_word(worker, visit->thread, &stack->levels[at],
				  stack->words.items[at]);
		stack->levels[at].steps = stack->steps.len;
	}
	if (!(worker->plan->gather & GATHER_STACKS))
		return;
	trace_paths(worker);
	if (visit->row != HIDDEN_ROW)
		twigs_count(worker, visit);
}
