/* SPDX-License-Identifier: GPL-2.0 */
/* A sample's callers: gathered (chain.c), resolved (stack.c) and counted in a tree (twigs.c). */
#ifndef PROFRING_HIST_STACK_H
#define PROFRING_HIST_STACK_H

#include "hist/spots.h"

/* Sets @visit's chain, never an empty one, from all that its sample says of its callers. */
void chain_gather(struct visit *visit);

/* A chain's words are in user mode until a marker says otherwise. */
static inline u32 chain_cpumode(u64 word, u32 cpumode)
{
	if (word < (u64)PERF_CONTEXT_MAX)
		return cpumode;
	if (word == (u64)PERF_CONTEXT_KERNEL)
		return PERF_RECORD_MISC_KERNEL;
	return word == (u64)PERF_CONTEXT_USER ? PERF_RECORD_MISC_USER : PERF_RECORD_MISC_HYPERVISOR;
}

/* The VIEW_* flags for a chain's @i-th word. Each mode's first address is where it was stopped. */
static inline u32 chain_flags(const struct plan *plan, const unaligned_u64 *chain, size_t i)
{
	if (!plan->inlines)
		return 0;
	return VIEW_INLINES | (i && chain[i - 1] < (u64)PERF_CONTEXT_MAX ? VIEW_RETURN : 0);
}

/* Counts worker.stack in the call tree, at the latest by twigs_finish(). */
void twigs_count(struct worker *worker, const struct visit *visit);
void twigs_finish(struct worker *worker);

/* Makes worker.stack that of @visit, and counts it in the call tree if there is one. */
void stack_follow(struct visit *visit);

#endif
