// SPDX-License-Identifier: GPL-2.0
/*
 * One entry for each distinct row among a sample's own address and its callers.
 *
 * A row is open while a frame of it is on the worker's stack. A sample is added to the innermost
 * frame alone; a frame that leaves the stack hands its sum to its caller, and to its row if no
 * outer frame has that open. So a sample costs only the frames that it changed, and recursion
 * counts once.
 */
#include "analysis/count/driver.h"

static inline void close_rows(struct worker *worker, size_t keep)
{
	struct open_row *first = worker->open_rows.items, *open = first + worker->open_rows.len;
	struct count *children = worker->counts.children, carried = {};
	bool *is_open = worker->counts.open;

	while (open > first + keep) {
		open--;
		count_add(&carried, open->pending);
		if (open->first) {
			count_add(&children[open->row], carried);
			is_open[open->row] = false;
		}
	}
	if (keep)
		count_add(&open[-1].pending, carried);
	worker->open_rows.len = keep;
}

/* Brings the open rows up to date with the worker's stack. */
static inline void follow_rows(struct hist_iter *iter)
{
	struct worker *worker = iter->worker;
	const struct stack_frame *frames = worker->stack.frames.items;
	size_t at = min(worker->stack.kept, worker->open_rows.len), len = worker->stack.frames.len;
	bool *is_open = worker->counts.open;
	struct open_row *open;

	vec_reserve(&worker->open_rows, len);
	close_rows(worker, at);
	worker->open_rows.len = len;
	for (open = worker->open_rows.items; at < len; at++) {
		u32 row = frames[at].row;

		open[at] = (struct open_row){ .row = row, .first = !is_open[row] };
		is_open[row] = true;
	}
}

static inline void add_to_callers(struct hist_iter *iter)
{
	struct worker *worker = iter->worker;

	if (worker->open_rows.len)
		count_add(&vec_last(&worker->open_rows)->pending, iter->count);
	if (!worker->counts.open[iter->row])
		count_add(&worker->counts.children[iter->row], iter->count);
}

int count_cumulative(struct worker *worker)
{
	static const struct iterator cumulative = {
		.prepare = follow_rows,
		.add_first = iter_count_own,
		.finish = add_to_callers,
	};
	int ret = drive(worker, &cumulative);

	if (worker->open_rows.len)
		close_rows(worker, 0);
	return ret;
}
