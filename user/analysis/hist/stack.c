// SPDX-License-Identifier: GPL-2.0
/*
 * Samples that follow one another in a file are mostly of one thread, and share most of their
 * stack. Only the words that differ from the last sample's are looked up.
 */
#include "analysis/hist/stack.h"

void iter_find_chain(struct hist_iter *iter)
{
	const struct sample *sample = iter->sample;
	struct worker *worker = iter->worker;

	resolver_chain(&worker->resolver, &iter->thread->view, sample, &iter->chain);
	if (iter->chain.len)
		return;
	worker->lone_frame[0] = chain_marker(sample->cpumode);
	worker->lone_frame[1] = sample->ip;
	iter->chain.words = worker->lone_frame;
	iter->chain.len = ARRAY_SIZE(worker->lone_frame);
}

static inline void push_frame(struct worker *worker, u32 frame, u32 row)
{
	vec_push(&worker->stack.frames, (struct stack_frame){ .row = row, .frame = frame });
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as RESOLVER_MAX_INLINED at most. */
static void push_inlined(struct worker *worker, u32 index)
{
	const struct hist_frame *frame = &worker->frames.items[index];

	if (frame->key.outer != NO_INDEX)
		push_inlined(worker, frame->key.outer);
	push_frame(worker, index, frame->row);
}

static void push_word(struct worker *worker, const struct cached_thread *thread, u32 tag, u64 word)
{
	const struct addr_cache_entry *entry =
		thread_find_addr(worker, thread, tag_cpumode(tag), tag & TAG_FLAGS, word);

	if (unlikely(entry->inlined))
		push_inlined(worker, entry->frame);
	else if (entry->named || !worker->plan->query->hide_unresolved)
		push_frame(worker, entry->frame, entry->row);
}

/* How many of the outermost words are the last sample's, and were resolved as these would be. */
static size_t shared_words(struct stack *stack, const struct hist_iter *iter, u32 root)
{
	const struct cached_thread *thread = iter->thread;
	size_t most = min(stack->words.len, iter->chain.len), shared = 0;
	const unaligned_u64 *outermost = iter->chain.words + iter->chain.len - 1;

	if (stack->context != thread->context || stack->root != root ||
	    stack->user != thread->view.user || stack->kernel != thread->view.kernel) {
		stack->context = thread->context;
		stack->root = root;
		stack->user = thread->view.user;
		stack->kernel = thread->view.kernel;
		return 0;
	}
	while (shared < most && stack->words.items[shared] == *(outermost - shared))
		shared++;
	return shared;
}

/*
 * Stores the words that are new, innermost first, and returns how many are left of the @shared
 * ones. A marker sets the mode of the callers that follow it, so a word that both stacks have is
 * new all the same if its mode has changed.
 */
static size_t store_words(const struct hist_iter *iter, size_t shared)
{
	struct worker *worker = iter->worker;
	struct stack *stack = &worker->stack;
	const struct chain *chain = &iter->chain;
	u32 cpumode = PERF_RECORD_MISC_USER;

	if (chain->len > stack->words.room) {
		vec_reserve(&stack->words, chain->len);
		stack->lookups =
			xrealloc(stack->lookups, stack->words.room, sizeof(*stack->lookups));
	}
	for (size_t i = 0, at = chain->len - 1; i < chain->len; i++, at--) {
		u32 flags = worker->plan->stack_flags | chain_word_flags(chain, i), tag;
		u64 word = chain->words[i];

		cpumode = chain_cpumode(word, cpumode);
		tag = make_tag(0, cpumode, flags);
		if (at < shared && stack->lookups[at].tag == tag)
			break;
		shared = min(shared, at);
		stack->words.items[at] = word;
		stack->lookups[at].tag = tag;
		thread_prefetch_addr(worker, iter->thread, cpumode, flags, word);
	}
	stack->words.len = chain->len;
	return shared;
}

static void hash_paths(struct worker *worker)
{
	struct stack *stack = &worker->stack;
	u64 path = stack->kept ? stack->frames.items[stack->kept - 1].path :
				 worker->nodes.items[stack->root].key;

	for (size_t i = stack->kept; i < stack->frames.len; i++)
		stack->frames.items[i].path = path = hash_mix(path, stack->frames.items[i].frame);
}

/* With --children, a row holds the samples of its callees too, and its tree needs their stacks. */
static bool adds_to_a_row(const struct hist_iter *iter)
{
	if (iter->row != HIDDEN_ROW || iter->worker->plan->mode != MODE_CUMULATIVE)
		return iter->row != HIDDEN_ROW;
	vec_for_each(frame, &iter->worker->stack.frames) {
		if (frame->row != HIDDEN_ROW)
			return true;
	}
	return false;
}

void stack_follow(struct hist_iter *iter)
{
	struct worker *worker = iter->worker;
	struct stack *stack = &worker->stack;
	bool has_tree = worker->plan->gather & GATHER_STACKS;
	u32 root = iter->thread->root;
	size_t shared;

	count_add(&iter->thread->counts->stacks, iter->count);
	if (unlikely(iter->chain.cut)) {
		count_add(&iter->thread->counts->cuts[iter->chain.cut], iter->count);
		root = has_tree ? callchain_cut(worker, root, iter->chain.cut) : root;
	}
	shared = store_words(iter, shared_words(stack, iter, root));
	stack->kept = stack->frames.len = shared ? stack->lookups[shared - 1].frames : 0;
	for (size_t at = shared; at < stack->words.len; at++) {
		if (!is_chain_marker(stack->words.items[at]))
			push_word(worker, iter->thread, stack->lookups[at].tag,
				  stack->words.items[at]);
		stack->lookups[at].frames = stack->frames.len;
	}
	if (!has_tree)
		return;
	hash_paths(worker);
	if (adds_to_a_row(iter))
		callchain_count(iter);
}
