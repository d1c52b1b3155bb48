// SPDX-License-Identifier: GPL-2.0
/*
 * Following the samples' stacks. A row is open while any frame of the stack falls in it, and its
 * children are the samples in that time: stack.sum when the row closes, less stack.sum when it
 * opened. So recursion counts once, and the frames that stay cost nothing.
 */
#include "analysis/count/stack.h"

/* @step is 1 or -1. Whether that opens or closes the row cannot be predicted, so it is no branch. */
static __always_inline void step_row(struct row_counts *row, struct count sum, int step)
{
	u64 changes = -(u64)(row->frames == (step < 0));

	row->frames += step;
	row->children.samples -= step * (sum.samples & changes);
	row->children.period -= step * (sum.period & changes);
}

static __noinline void step_outer_rows(const struct stack *stack, const struct addr_cache *cache,
				       u32 frame, int step)
{
	while ((frame = cache->frames.items[frame].key.outer) != NO_INDEX)
		step_row(&cache->rows->counts.items[cache->frames.items[frame].row], stack->sum,
			 step);
}

/* Enters or leaves the rows of the words from @first on. */
static __always_inline void step_rows(const struct stack *stack, const struct addr_cache *cache,
				      size_t first, int step)
{
	const struct stack_word *end = stack->words.items + stack->words.len;
	struct row_counts *rows = cache->rows->counts.items;
	struct count sum = stack->sum;

	if (!cache->rows->plan->adds_children)
		return;
	for (const struct stack_word *word = stack->words.items + first; word < end; word++) {
		step_row(&rows[word->row], sum, step);
		if (unlikely(word->inlined))
			step_outer_rows(stack, cache, word->frame, step);
	}
}

/* Looks up the words of @chain that @stack does not share. */
static inline void look_up(struct stack *stack, struct addr_cache *cache, struct map_cache *maps,
			   const struct thread_view *view, const struct chain *chain)
{
	static const struct stack_word nothing = { .row = HIDDEN_ROW, .frame = NO_INDEX };
	const struct plan *plan = cache->rows->plan;
	const unaligned_u64 *next = chain->words, *first_exact = next + chain->first_exact;
	struct stack_word *word = stack->words.items + chain->len;
	const struct stack_word *kept = stack->words.items + stack->shared;
	u32 tag = make_tag(stack->context, PERF_RECORD_MISC_USER, plan->stack_flags), returns = 0;
	bool hides_unnamed = plan->query->hide_unresolved;
	const struct maps *space = view->user;

	for (; word-- > kept; next++) {
		const struct offset_entry *entry;

		if (is_chain_marker(*next)) {
			space = view_maps(view, chain_cpumode(*next, 0));
			tag = make_tag(stack->context, chain_cpumode(*next, 0), plan->stack_flags);
			returns = 0;
			*word = nothing;
			continue;
		}
		entry = addr_cache_find(cache, map_cache_find(maps, space, *next),
					tag | (next < first_exact ? returns : 0), *next);
		returns = RESOLVE_RETURN;
		*word = (struct stack_word){ entry->row, entry->id, 0, entry->inlined };
		if (unlikely(hides_unnamed) && !entry->named)
			*word = nothing;
	}
}

void stack_follow(struct stack *stack, struct addr_cache *cache, struct map_cache *maps,
		  const struct thread_view *view, u32 context, const struct chain *chain)
{
	stack->shared = context == stack->context ? stack->shared : 0;
	stack->context = context;
	vec_reserve(&stack->words, chain->len);
	step_rows(stack, cache, stack->shared, -1);
	stack->words.len = chain->len;
	look_up(stack, cache, maps, view, chain);
	step_rows(stack, cache, stack->shared, 1);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as RESOLVER_MAX_INLINED at most. */
static u64 push_outer_frames(struct path *path, const struct addr_cache *cache, u32 frame, u64 key)
{
	frame = cache->frames.items[frame].key.outer;
	if (frame == NO_INDEX)
		return key;
	key = hash_mix(push_outer_frames(path, cache, frame, key), frame);
	vec_push(path, { key, frame });
	return key;
}

void stack_make_path(struct stack *stack, const struct addr_cache *cache, u64 base)
{
	size_t kept = base == stack->base ? stack->shared : 0;
	struct path *path = &stack->path;
	u64 key;

	stack->base = base;
	path->len = kept ? stack->words.items[kept - 1].path_len : 0;
	key = path->len ? vec_last(path)->path : base;
	for (struct stack_word *word = stack->words.items + kept; word <= vec_last(&stack->words);
	     word++) {
		if (unlikely(word->inlined))
			key = push_outer_frames(path, cache, word->frame, key);
		if (word->frame != NO_INDEX) {
			key = hash_mix(key, word->frame);
			vec_push(path, { key, word->frame });
		}
		word->path_len = path->len;
	}
}

void stack_finish(struct stack *stack, struct addr_cache *cache)
{
	if (stack->words.len)
		step_rows(stack, cache, 0, -1);
	vec_free(&stack->words);
	vec_free(&stack->path);
	stack->shared = 0;
}
