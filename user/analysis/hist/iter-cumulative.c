// SPDX-License-Identifier: GPL-2.0
/*
 * One entry for each distinct row among a sample's own address and its callers.
 *
 * A row is open while a frame of it is on the worker's stack. A sample is added to the innermost
 * frame alone; a frame that leaves the stack hands its sum to its caller, and to its row if no
 * outer frame has that open. So a sample costs only the frames that it changed, and recursion
 * counts once.
 */
#include "analysis/hist/driver.h"

static inline void close_rows(struct worker *worker, size_t keep)
{
	struct count carried = {};

	for (; worker->open_rows.len > keep; worker->open_rows.len--) {
		const struct open_row *open = vec_last(&worker->open_rows);

		count_add(&carried, open->pending);
		if (open->first) {
			count_add(&worker->counts.children[open->row], carried);
			worker->counts.open[open->row] = false;
		}
	}
	if (worker->open_rows.len)
		count_add(&vec_last(&worker->open_rows)->pending, carried);
}

static inline void close_left_frames(struct hist_iter *iter)
{
	close_rows(iter->worker, iter->worker->stack.kept);
}

static inline bool next_frame(struct hist_iter *iter)
{
	iter->at = iter->worker->open_rows.len;
	return iter->at < iter->worker->stack.frames.len;
}

static inline void open_frame(struct hist_iter *iter)
{
	struct worker *worker = iter->worker;
	u32 row = worker->stack.frames.items[iter->at].row;

	vec_push(&worker->open_rows,
		 (struct open_row){ .row = row, .first = !worker->counts.open[row] });
	worker->counts.open[row] = true;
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
		.prepare = close_left_frames,
		.add_first = iter_count_own,
		.next = next_frame,
		.add_next = open_frame,
		.finish = add_to_callers,
	};
	int ret = drive(worker, &cumulative);

	close_rows(worker, 0);
	return ret;
}
