/* SPDX-License-Identifier: GPL-2.0 */
/* A sample's callers: resolved (stack.c) and counted in a tree (callchain.c). */
#ifndef PROFRING_ANALYSIS_COUNT_STACK_H
#define PROFRING_ANALYSIS_COUNT_STACK_H

#include "analysis/count/addr-cache.h"

/* Sets @iter's chain from all that its sample says of its callers. */
void iter_find_chain(struct hist_iter *iter);

/* Makes worker.stack that of @iter, and counts it in the call tree if there is one. */
void stack_follow(struct hist_iter *iter);

/* The node that the stacks of @task hang from. */
u32 callchain_root(struct worker *worker, const struct known_task *task, u32 histogram);
/* The node below @root that the stacks which @cut truncated hang from. */
u32 callchain_cut(struct worker *worker, u32 root, enum stack_cut cut);

/* Counts worker.stack in the call tree, at the latest by callchain_finish(). */
void callchain_count(const struct hist_iter *iter);
void callchain_finish(struct worker *worker);

#endif
