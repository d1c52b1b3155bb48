/* SPDX-License-Identifier: GPL-2.0 */
/* A sample's callers: resolved (stack.c) and counted in a tree (twigs.c). */
#ifndef PROFRING_ANALYSIS_HIST_STACK_H
#define PROFRING_ANALYSIS_HIST_STACK_H

#include "analysis/hist/addr-cache.h"

/* Sets @visit's chain, never an empty one, from all that its sample says of its callers. */
void chain_gather(struct visit *visit);

/* The VIEW_* flags for a chain's @i-th word. Each mode's first address is where it was stopped. */
static inline u32 chain_flags(const struct plan *plan, const unaligned_u64 *chain, size_t i)
{
	if (!plan->inlines)
		return 0;
	return VIEW_INLINES | (i && !is_chain_marker(chain[i - 1]) ? VIEW_RETURN : 0);
}

/* Counts worker.stack in the call tree, at the latest by twigs_finish(). */
void twigs_count(struct worker *worker, const struct visit *visit);
void twigs_finish(struct worker *worker);

/* Makes worker.stack that of @visit, and counts it in the call tree if there is one. */
void stack_follow(struct visit *visit);

#endif
