// SPDX-License-Identifier: GPL-2.0
/* Completes a chain of frame pointers with the callers that the top of the stack holds. */
#include "resolve/chain-rules.h"

/*
 * At a uprobe, the amender or the kernel has put the first caller in the chain, and the kernel does
 * so too in a sample of its handling of one. Anywhere else an equal word is a recursion.
 */
static bool has_caller(const struct sample *sample, struct fp_chain user, u64 caller)
{
	return user.len > 1 && user.words[1] == caller &&
	       (sample->event->attr.type == PERF_TYPE_TRACEPOINT ||
		sample->cpumode == PERF_RECORD_MISC_KERNEL);
}

/* Whether the kernel has found any callers in @rest, if only beyond some words of data. */
static bool leads_on(struct resolver *resolver, const struct maps *maps, struct fp_chain rest)
{
	return rest.len && (is_code(resolver, maps, rest.words[0]) ||
			    is_code(resolver, maps, rest.words[rest.len - 1]));
}

/* Whether the chain stops after the return address @last, and no reader would see that it is cut. */
static bool hides_cut(struct resolver *resolver, const struct maps *maps, u64 last,
		      struct fp_chain rest)
{
	enum chain_end end;

	if (rest.len && is_code(resolver, maps, rest.words[0]))
		return false;
	end = end_at(resolver, maps, last);
	return end != END_ROOT && end != END_LACKS_FP && (!rest.len || end != END_KEEPS_FP);
}

/* Puts @callers after the first of the @user words of @sample's chain. */
static void insert_callers(struct resolver *resolver, const struct maps *maps,
			   struct sample *sample, struct fp_chain user,
			   const struct hidden_callers *callers, struct fp_chain rest)
{
	typeof(resolver->completed) *words = &resolver->completed;

	words->len = 0;
	vec_append(words, sample->chain, user.words + 1 - sample->chain);
	vec_append(words, callers->words, callers->len);
	if (has_kernel_depth(sample)) {
		/* A chain that the kernel has cut is known by its length, which therefore stays. */
		vec_append(words, rest.words, rest.len);
		words->len = sample->chain_len;
	} else if (!callers->joined && hides_cut(resolver, maps, *vec_last(words), rest)) {
		for (int i = 0; i < CUT_FRAME_POINTER; i++)
			vec_push(words, CUT_MARKER);
	} else {
		vec_append(words, rest.words, rest.len);
	}
	sample->chain = words->items;
	sample->chain_len = words->len;
}

static void add_callers(struct resolver *resolver, const struct maps *maps, struct sample *sample,
			struct fp_chain user)
{
	struct fp_chain rest = { user.words + 1, user.len - 1 };
	struct hidden_callers callers;
	u64 pc = user.words[0], guess;

	/* Programs with no frame pointers would pay for many callers, and their stacks are cut anyway. */
	callers.limit = leads_on(resolver, maps, rest) ? ARRAY_SIZE(callers.words) : 1;
	unwind_stack_top(unwinder_of(resolver), maps, sample,
			 map_cache_find(&resolver->maps, maps, pc), pc, &callers);
	if (callers.len && has_caller(sample, user, callers.words[0]))
		rest = (struct fp_chain){ rest.words + 1, rest.len - 1 };
	if (callers.len)
		pc = callers.words[callers.len - 1] - 1;
	/* The last function's return address may lie beyond the copy. */
	if (!callers.joined && rest.len && callers.len < callers.limit) {
		guess = hidden_caller(resolver, maps, pc, rest.words[0]);
		callers.words[callers.len] = guess;
		callers.len += !!guess;
	}
	if (callers.len)
		insert_callers(resolver, maps, sample, user, &callers, rest);
}

void resolver_complete(struct resolver *resolver, const struct thread_view *view,
		       struct sample *sample)
{
	struct fp_chain user = user_part(sample);

	resolver_follow_trims(resolver, view);
	if (user.len && sample->user_regs)
		add_callers(resolver, view->user, sample, user);
	sample->user_regs = NULL;
	sample->user_stack = NULL;
	sample->user_stack_size = 0;
}
