// SPDX-License-Identifier: GPL-2.0
/* One entry for each branch of a sample, which counts 1. */
#include "analysis/hist/driver.h"

/* A branch may cross into the kernel or out of it, whatever mode the sample was taken in. */
static struct place place_of(const struct visit *visit, u64 addr)
{
	const struct thread_view *view = &visit->thread->view;
	bool kernel = !maps_find(view->user, addr) && maps_find(view->kernel, addr);
	u32 frame = spot_in(visit->worker, visit->thread,
			    kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER, 0, addr)
			    ->frame;

	return visit->worker->frames.items[frame].place;
}

static inline void start_branches(struct visit *visit)
{
	visit->count.period = 1;
	visit->at = 0;
}

static inline bool next_branch(struct visit *visit)
{
	return visit->at++ < visit->sample->nr_branches;
}

static inline void add_branch(struct visit *visit)
{
	const struct branch *branch = &visit->sample->branches[visit->at - 1];
	struct place from = place_of(visit, branch->from), to = place_of(visit, branch->to);
	struct entry entry = { .at = &to, .from = &from, .branch = branch };
	struct worker *worker = visit->worker;

	if (worker->plan->options->hide_unresolved &&
	    !(from.site->site.symbol && to.site->site.symbol))
		return;
	visit_count(visit, worker_row_of(worker, visit->thread->context, &entry));
}

int count_branch(struct worker *worker)
{
	static const struct iterator branch = { .prepare = start_branches,
						.next = next_branch,
						.add_next = add_branch };

	return drive(worker, &branch);
}
