// SPDX-License-Identifier: GPL-2.0
/* A sample's callers as one chain, and why that ends where it does. */
#include "resolve/resolver.h"
#include "resolve/unwind/unwind.h"

/*
 * A stored chain ends with this marker as many times as the number of its cut. perf discards a
 * chain that has a marker which it does not know, but passes over this one.
 */
#define CUT_MARKER ((u64)PERF_CONTEXT_HV)

/* A writer that unwound for itself may still have kept the stack. */
static bool has_user_frames(const struct chain *chain)
{
	for (struct chain_cursor cursor = CHAIN_START; chain_next(chain, &cursor);)
		if (cursor.cpumode == PERF_RECORD_MISC_USER)
			return true;
	return false;
}

/* Starts over with the sample's kernel frames, and a user marker after them. */
static void start_with_kernel(struct resolver *resolver, const struct sample *sample)
{
	resolver->joined.len = 0;
	for (u32 i = 0; i < sample->chain_len && sample->chain[i] != (u64)PERF_CONTEXT_USER; i++)
		vec_push(&resolver->joined, sample->chain[i]);
	if (!resolver->joined.len && sample->cpumode == PERF_RECORD_MISC_KERNEL) {
		vec_push(&resolver->joined, PERF_CONTEXT_KERNEL);
		vec_push(&resolver->joined, sample->ip);
	}
	vec_push(&resolver->joined, PERF_CONTEXT_USER);
}

/* In call-stack mode, the branch stack holds the calls that have not returned. */
static void add_branch_calls(struct resolver *resolver, const struct sample *sample)
{
	vec_push(&resolver->joined, sample->branches[0].to);
	for (u32 i = 0; i < sample->nr_branches; i++)
		vec_push(&resolver->joined, sample->branches[i].from);
}

static enum stack_cut add_unwound(struct resolver *resolver, const struct maps *user,
				  const struct sample *sample, size_t limit)
{
	enum stack_cut cut;

	/* Every frame but the first two has its return address in the copy. */
	limit = min(limit, sample->user_stack_size / sizeof(u32) + 3);
	resolver->unwinder = resolver->unwinder ?: unwinder_new(resolver->recording);
	vec_reserve(&resolver->joined, limit);
	resolver->joined.len +=
		unwind_user(resolver->unwinder, user, sample,
			    resolver->joined.items + resolver->joined.len, limit, &cut);
	return cut;
}

static __noinline void join(struct resolver *resolver, const struct thread_view *view,
			    const struct sample *sample, size_t limit, struct chain *chain)
{
	if (sample->nr_branches && attr_has_branch_calls(&sample->event->attr)) {
		start_with_kernel(resolver, sample);
		chain->first_exact = resolver->joined.len;
		add_branch_calls(resolver, sample);
	} else if (sample->user_regs && sample->user_stack && !has_user_frames(chain)) {
		start_with_kernel(resolver, sample);
		chain->first_exact = resolver->joined.len;
		chain->cut = add_unwound(resolver, view->user, sample, limit);
	} else {
		return;
	}
	chain->words = resolver->joined.items;
	chain->len = resolver->joined.len;
}

static void drop_last_markers(struct chain *chain)
{
	size_t stored = 0;

	while (chain->len && is_chain_marker(chain->words[chain->len - 1]))
		stored += chain->words[--chain->len] == CUT_MARKER;
	if (stored && stored < NR_CUTS)
		chain->cut = stored;
}

static void keep_frames(struct chain *chain, size_t limit)
{
	size_t words = 0;

	while (words < chain->len && limit)
		limit -= !is_chain_marker(chain->words[words++]);
	if (words < chain->len)
		chain->cut = CUT_MAX_STACK;
	chain->len = words;
}

void resolver_chain(struct resolver *resolver, const struct thread_view *view,
		    const struct sample *sample, struct chain *chain)
{
	size_t limit = resolver->max_stack ?: RESOLVER_MAX_STACK;

	*chain = (struct chain){ sample->chain, sample->chain_len, sample->chain_len, CUT_NONE };
	if (unlikely(sample->nr_branches || sample->user_regs))
		join(resolver, view, sample, limit, chain);
	drop_last_markers(chain);
	if (unlikely(chain->len > limit))
		keep_frames(chain, limit);
}

void resolver_release(struct resolver *resolver)
{
	unwinder_free(resolver->unwinder);
	free(resolver->roots);
	vec_free(&resolver->joined);
	resolver->unwinder = NULL;
	resolver->roots = NULL;
}

void chain_store(const struct chain *chain, size_t room, struct buffer *out)
{
	size_t most = room / sizeof(u64) - min(room / sizeof(u64), NR_CUTS);
	u64 len = min(chain->len, most), marker = CUT_MARKER;
	enum stack_cut cut = len < chain->len ? CUT_MAX_STACK : chain->cut;
	u64 total = len ? len + cut : 0;

	buffer_add(out, &total, sizeof(total));
	if (len)
		buffer_add(out, chain->words, len * sizeof(u64));
	while (len++ < total)
		buffer_add(out, &marker, sizeof(marker));
}
