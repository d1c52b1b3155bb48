// SPDX-License-Identifier: GPL-2.0
/*
 * Samples that follow one another in a file are mostly of one thread, and share most of their
 * stack. Only the words that differ from the last sample's are looked up.
 */
#include "analysis/count/stack.h"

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

/* NOLINTNEXTLINE(misc-no-recursion): as deep as RESOLVER_MAX_INLINED at most. */
static struct stack_frame *push_inlined(const struct worker *worker, struct stack_frame *next,
					u32 index)
{
	const struct hist_frame *frame = &worker->frames.items[index];

	if (frame->key.outer != NO_INDEX)
		next = push_inlined(worker, next, frame->key.outer);
	next->row = frame->row;
	next->frame = index;
	return next + 1;
}

/* Looks up the words from @first on, and gives the stack their frames. */
static void push_words(struct worker *worker, size_t first)
{
	struct stack *stack = &worker->stack;
	bool keep_unnamed = !worker->plan->query->hide_unresolved;
	const u64 *word = stack->words.items + first, *end = stack->words.items + stack->words.len;
	struct stack_word *lookup = stack->lookups + first;
	struct stack_frame *frames, *next;

	stack->kept = stack->frames.len = first ? lookup[-1].frames : 0;
	vec_reserve(&stack->frames,
		    (end - word) * (worker->plan->stack_flags ? 1 + RESOLVER_MAX_INLINED : 1));
	frames = stack->frames.items;
	for (next = frames + stack->kept; word < end; word++, lookup++->frames = next - frames) {
		const struct addr_cache_entry *entry;

		if (!lookup->set)
			continue;
		entry = addr_cache_match(lookup->set, lookup->key) ?:
				addr_cache_miss(worker, lookup->maps, lookup->tag, *word);
		if (unlikely(entry->inlined)) {
			next = push_inlined(worker, next, entry->frame);
		} else {
			next->row = entry->row;
			next->frame = entry->frame;
			next += entry->named | keep_unnamed;
		}
	}
	stack->frames.len = next - frames;
}

/* How many of the outermost words are the last sample's, and were resolved as these would be. */
static size_t shared_words(struct stack *stack, const struct hist_iter *iter, u32 root)
{
	const struct cached_thread *thread = iter->thread;
	size_t most = min(stack->words.len, iter->chain.len), shared = 0;
	const unaligned_u64 *outermost = iter->chain.words + iter->chain.len - 1;
	const u64 *words = stack->words.items;

	if (stack->context != thread->context || stack->root != root ||
	    stack->user != thread->view.user || stack->kernel != thread->view.kernel) {
		stack->context = thread->context;
		stack->root = root;
		stack->user = thread->view.user;
		stack->kernel = thread->view.kernel;
		return 0;
	}
	while (shared < most && words[shared] == *(outermost - shared))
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
	const struct worker *worker = iter->worker;
	const struct cached_thread *thread = iter->thread;
	const struct chain chain = iter->chain;
	struct stack_word *lookups = worker->stack.lookups;
	u64 *words = worker->stack.words.items;
	u32 base = make_tag(thread->context, 0, worker->plan->stack_flags);
	u32 mode_tag = base | make_tag(0, PERF_RECORD_MISC_USER, 0);
	const struct maps *maps = thread->view.user;

	for (size_t i = 0, at = chain.len - 1; i < chain.len; i++, at--) {
		u64 word = chain.words[i];
		bool marker = is_chain_marker(word);
		struct addr_cache_entry *set = NULL;
		u64 key;
		u32 tag;

		if (marker) {
			u32 cpumode = chain_cpumode(word, 0);

			mode_tag = base | make_tag(0, cpumode, 0);
			maps = view_maps(&thread->view, cpumode);
		}
		tag = mode_tag | chain_word_flags(&chain, i);
		if (at < shared) {
			if (lookups[at].tag == tag)
				break;
			shared = at;
		}
		key = addr_cache_key(maps, tag, word);
		if (!marker) {
			set = addr_cache_set(worker, key / CACHE_BLOCK);
			__builtin_prefetch(set);
		}
		words[at] = word;
		lookups[at] =
			(struct stack_word){ .set = set, .key = key, .maps = maps, .tag = tag };
	}
	return shared;
}

static void hash_paths(struct worker *worker)
{
	struct stack *stack = &worker->stack;
	struct stack_frame *frame = stack->frames.items + stack->kept;
	const struct stack_frame *end = stack->frames.items + stack->frames.len;
	u64 path = stack->kept ? frame[-1].path : worker->nodes.items[stack->root].key;

	for (; frame < end; frame++)
		frame->path = path = hash_mix(path, frame->frame);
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
	if (iter->chain.len > stack->words.room) {
		vec_reserve(&stack->words, iter->chain.len);
		stack->lookups =
			xrealloc(stack->lookups, stack->words.room, sizeof(*stack->lookups));
	}
	shared = store_words(iter, shared_words(stack, iter, root));
	stack->words.len = iter->chain.len;
	push_words(worker, shared);
	if (!has_tree)
		return;
	hash_paths(worker);
	if (adds_to_a_row(iter))
		callchain_count(iter);
}
