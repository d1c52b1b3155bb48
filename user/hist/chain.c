// SPDX-License-Identifier: GPL-2.0
/* A sample's callers: its chain, with the user part from a stack copy or from the branch stack. */
#include "hist/stack.h"

static bool has_user_frames(const struct sample *sample)
{
	for (size_t i = 0; i + 1 < sample->chain_len; i++) {
		if (sample->chain[i] == (u64)PERF_CONTEXT_USER)
			return true;
	}
	return false;
}

/* Starts worker.chain with the sample's kernel frames, up to a user marker. */
static void start_with_kernel(struct worker *worker, const struct sample *sample)
{
	worker->chain.len = 0;
	for (size_t i = 0; i < sample->chain_len && sample->chain[i] != (u64)PERF_CONTEXT_USER; i++)
		vec_push(&worker->chain, sample->chain[i]);
	if (!worker->chain.len && sample->cpumode == PERF_RECORD_MISC_KERNEL) {
		vec_push(&worker->chain, PERF_CONTEXT_KERNEL);
		vec_push(&worker->chain, sample->ip);
	}
	vec_push(&worker->chain, PERF_CONTEXT_USER);
}

static void add_unwound(struct worker *worker, const struct visit *visit)
{
	size_t limit =
		min(worker->plan->max_stack, visit->sample->user_stack_size / sizeof(u32) + 2);

	if (!worker->unwinder)
		worker->unwinder = unwinder_new(worker->job->scan->recording);
	vec_reserve(&worker->chain, limit);
	worker->chain.len += unwind_user(worker->unwinder, visit->thread->view.user, visit->sample,
					 worker->chain.items + worker->chain.len, limit);
}

/* In call-stack mode, the branch stack holds the calls that have not returned. */
static void add_branch_calls(struct worker *worker, const struct sample *sample)
{
	vec_push(&worker->chain, sample->branches[0].to);
	for (u32 i = 0; i < sample->nr_branches; i++)
		vec_push(&worker->chain, sample->branches[i].from);
}

/* How many words hold the first @limit frames; 0 if they hold none. */
static size_t words_of_frames(const unaligned_u64 *chain, size_t len, size_t limit)
{
	size_t words = 0;

	while (len && chain[len - 1] >= (u64)PERF_CONTEXT_MAX)
		len--;
	if (len <= limit)
		return len;
	while (words < len && limit)
		limit -= chain[words++] < (u64)PERF_CONTEXT_MAX;
	return words;
}

void chain_gather(struct visit *visit)
{
	const struct sample *sample = visit->sample;
	struct worker *worker = visit->worker;
	bool calls = sample->nr_branches &&
		     sample->event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;

	visit->chain = sample->chain;
	visit->chain_len = sample->chain_len;
	if (calls || (sample->user_regs && sample->user_stack && !has_user_frames(sample))) {
		start_with_kernel(worker, sample);
		if (calls)
			add_branch_calls(worker, sample);
		else
			add_unwound(worker, visit);
		visit->chain = worker->chain.items;
		visit->chain_len = worker->chain.len;
	}
	visit->chain_len = words_of_frames(visit->chain, visit->chain_len, worker->plan->max_stack);
	if (visit->chain_len)
		return;

	worker->chain.len = 0;
	if (sample->cpumode != PERF_RECORD_MISC_USER)
		vec_push(&worker->chain, sample->cpumode == PERF_RECORD_MISC_KERNEL ?
						 PERF_CONTEXT_KERNEL :
						 PERF_CONTEXT_HV);
	vec_push(&worker->chain, sample->ip);
	visit->chain = worker->chain.items;
	visit->chain_len = worker->chain.len;
}
