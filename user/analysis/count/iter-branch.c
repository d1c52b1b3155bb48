// SPDX-License-Identifier: GPL-2.0
/* One entry for each branch of a sample, which counts 1. */
#include "analysis/count/driver.h"

/* A branch may cross into the kernel or out of it, whatever mode the sample was taken in. */
static struct addr_location location_of(const struct hist_iter *iter, u64 addr)
{
	const struct thread_view *view = &iter->thread->view;
	bool kernel = !maps_find(view->user, addr) && maps_find(view->kernel, addr);
	u32 cpumode = kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	u32 frame = thread_find_addr(iter->worker, iter->thread, cpumode, 0, addr)->frame;

	return iter->worker->frames.items[frame].location;
}

static inline void start_branches(struct hist_iter *iter)
{
	iter->count.period = 1;
	iter->at = 0;
	iter->worker->branchless +=
		!(iter->sample->event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK);
}

static inline bool next_branch(struct hist_iter *iter)
{
	return iter->at++ < iter->sample->nr_branches;
}

static inline void add_branch(struct hist_iter *iter)
{
	const struct branch *branch = &iter->sample->branches[iter->at - 1];
	struct addr_location from = location_of(iter, branch->from),
			     to = location_of(iter, branch->to);
	struct worker *worker = iter->worker;

	if (worker->plan->query->hide_unresolved &&
	    !(from.site->site.symbol && to.site->site.symbol))
		return;
	iter_count(iter, worker_row_of(worker, iter->thread->context, &to, &from, branch));
}

int count_branch(struct worker *worker)
{
	static const struct iterator branch = { .prepare = start_branches,
						.next = next_branch,
						.add_next = add_branch };

	return drive(worker, &branch);
}
