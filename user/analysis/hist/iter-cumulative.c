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
			count_add(&worker->tallies.children[open->row], carried);
			worker->tallies.open[open->row] = false;
		}
	}
	if (worker->open_rows.len)
		count_add(&vec_last(&worker->open_rows)->pending, carried);
}

static inline void close_left_frames(struct visit *visit)
{
	close_rows(visit->worker, visit->worker->stack.kept);
}

static inline bool next_frame(struct visit *visit)
{
	visit->at = visit->worker->open_rows.len;
	return visit->at < visit->worker->stack.steps.len;
}

static inline void open_frame(struct visit *visit)
{
	struct worker *worker = visit->worker;
	u32 row = worker->stack.steps.items[visit->at].row;

	vec_push(&worker->open_rows,
		 (struct open_row){ .row = row, .first = !worker->tallies.open[row] });
	worker->tallies.open[row] = true;
}

static inline void add_to_callers(struct visit *visit)
{
	struct worker *worker = visit->worker;

	if (worker->open_rows.len)
		count_add(&vec_last(&worker->open_rows)->pending, visit->count);
	if (!worker->tallies.open[visit->row])
		count_add(&worker->tallies.children[visit->row], visit->count);
}

int count_cumulative(struct worker *worker)
{
	static const struct iterator cumulative = { close_left_frames, visit_count_own, next_frame,
						    open_frame, add_to_callers };
	int ret = drive(worker, &cumulative);

	close_rows(worker, 0);
	return ret;
}
