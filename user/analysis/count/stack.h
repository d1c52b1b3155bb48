/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The stack of one worker's last sample. Samples that follow one another in a file are mostly of one
 * thread and share most of their callers, so a sample costs only the frames that it changes.
 */
#ifndef PROFRING_ANALYSIS_COUNT_STACK_H
#define PROFRING_ANALYSIS_COUNT_STACK_H

#include "analysis/count/addr-cache.h"
#include "analysis/count/call-tree.h"

/* What one word of a chain stands for. A marker has HIDDEN_ROW and NO_INDEX. */
struct stack_word {
	u32 row, frame;
	/* How many frames of stack.path the words up to and including this one give. */
	u32 path_len;
	bool inlined;
};

/* A zeroed stack is empty. */
struct stack {
	/* Outermost first. */
	VEC(struct stack_word) words;
	/* How many of @words the chain that the resolver gave last has too. */
	size_t shared;
	u32 context;
	/* Of all the samples so far, for the rows' children. */
	struct count sum;
	/* Only for a call tree: the frames, and the key of the node that they hang from. */
	struct path path;
	u64 base;
};

/* Makes @stack that of @chain, which a thread of @view in @context had. */
void stack_follow(struct stack *stack, struct addr_cache *cache, struct map_cache *maps,
		  const struct thread_view *view, u32 context, const struct chain *chain);

/* After stack_follow(): brings @stack->path up to date, below the node whose key is @base. */
void stack_make_path(struct stack *stack, const struct addr_cache *cache, u64 base);

/* Adds a sample to the children of each distinct row among the stack's and its @own. */
static inline void stack_add_children(struct stack *stack, struct row_counts *own,
				      struct count count)
{
	count_add(&stack->sum, count);
	if (unlikely(!own->frames))
		count_add(&own->children, count);
}

/* Gives the rows what they are still owed, and leaves @stack empty. */
void stack_finish(struct stack *stack, struct addr_cache *cache);

#endif
