// SPDX-License-Identifier: GPL-2.0
#include "resolve/unwind/callers.h"

/* A writer that unwound for itself may still have kept the stack. */
static bool has_user_frames(const struct sample *sample)
{
	u32 cpumode = PERF_RECORD_MISC_USER;

	for (u32 i = 0; i < sample->chain_len; i++) {
		cpumode = chain_cpumode(sample->chain[i], cpumode);
		if (cpumode == PERF_RECORD_MISC_USER && !is_chain_marker(sample->chain[i]))
			return true;
	}
	return false;
}

/* Starts over with the sample's kernel frames, and a user marker after them. */
static void start_with_kernel(struct callers *callers, const struct sample *sample)
{
	callers->joined.len = 0;
	for (u32 i = 0; i < sample->chain_len && sample->chain[i] != (u64)PERF_CONTEXT_USER; i++)
		vec_push(&callers->joined, sample->chain[i]);
	if (!callers->joined.len && sample->cpumode == PERF_RECORD_MISC_KERNEL) {
		vec_push(&callers->joined, PERF_CONTEXT_KERNEL);
		vec_push(&callers->joined, sample->ip);
	}
	vec_push(&callers->joined, PERF_CONTEXT_USER);
}

/* In call-stack mode, the branch stack holds the calls that have not returned. */
static void add_branch_calls(struct callers *callers, const struct sample *sample)
{
	vec_push(&callers->joined, sample->branches[0].to);
	for (u32 i = 0; i < sample->nr_branches; i++)
		vec_push(&callers->joined, sample->branches[i].from);
}

static void add_unwound(struct callers *callers, const struct maps *user,
			const struct sample *sample, size_t limit)
{
	enum stack_cut cut;

	/* Every frame but the first two has its return address in the copy. */
	limit = min(limit, sample->user_stack_size / sizeof(u32) + 2);
	vec_reserve(&callers->joined, limit);
	callers->joined.len +=
		unwind_user(callers->unwinder, user, sample,
			    callers->joined.items + callers->joined.len, limit, &cut);
}

void callers_join(struct callers *callers, const struct recording *recording,
		  const struct maps *user, const struct sample *sample, size_t limit)
{
	if (sample->nr_branches && attr_has_branch_calls(&sample->event->attr)) {
		start_with_kernel(callers, sample);
		add_branch_calls(callers, sample);
		callers->first_unwound = callers->joined.len;
	} else if (sample->user_regs && sample->user_stack && !has_user_frames(sample)) {
		callers->unwinder = callers->unwinder ?: unwinder_new(recording);
		start_with_kernel(callers, sample);
		callers->first_unwound = callers->joined.len;
		add_unwound(callers, user, sample, limit);
	} else {
		return;
	}
	callers->words = callers->joined.items;
	callers->len = callers->joined.len;
}

void callers_free(struct callers *callers)
{
	unwinder_free(callers->unwinder);
	vec_free(&callers->joined);
	*callers = (struct callers){};
}
