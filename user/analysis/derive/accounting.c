// SPDX-License-Identifier: GPL-2.0
/* Adds up each thread's time as running, runnable and blocked. */
#include "analysis/derive/accounting.h"

#include "decode/perf/waits.h"

struct query query_for_rows(const struct query *query, const char *sort)
{
	return (struct query){
		.sort = sort,
		.children = CHOICE_NO,
		.branches = CHOICE_NO,
		.inlines = query->inlines,
		.merge_cores = true,
		.inline_self = query->inline_self,
		.filter = query->filter,
		.parent = query->exclude_other ? query->parent : NULL,
		.exclude_other = query->exclude_other,
		.hide_unresolved = query->hide_unresolved,
		.max_stack = query->max_stack,
		.feed = query->feed,
	};
}

static int longest_first(const void *left, const void *right)
{
	const struct thread_time *a = left, *b = right;

	return compare(states_sum(b->states), states_sum(a->states)) ?:
		       compare(a->key.pid, b->key.pid)		     ?:
		       compare(a->key.tid, b->key.tid);
}

static void add_threads(struct accounts *accounts)
{
	TABLE(struct thread_time) threads = {};

	vec_for_each(histogram, &accounts->report->histograms) {
		enum thread_state state = clocks_state(&accounts->clocks, histogram->event);

		vec_for_each(row, &histogram->rows) {
			typeof(threads.items->key) key = { strtol(row->cells[0].text, NULL, 10),
							   strtol(row->cells[1].text, NULL, 10) };
			u64 time = count_nanoseconds(histogram->event, row->self);
			struct thread_time *thread;

			if (state == STATE_NONE || !key.tid)
				continue;
			thread = table_add(&threads, &key);
			if (time >= thread->comm_time) {
				thread->comm = row->cells[2].text;
				thread->comm_time = time;
			}
			thread->states[state] += time;
			accounts->states[state] += time;
		}
	}
	table_for_each(thread, &threads)
		vec_push(&accounts->threads, *thread);
	vec_sort(&accounts->threads, longest_first);
	table_free(&threads);
}

int accounts_build(struct accounts *accounts, struct profile *profile, const struct query *query,
		   struct error *err)
{
	struct query by_thread = query_for_rows(query, "pid,tid,comm");

	*accounts = (struct accounts){ .report = profile_ask(profile, &by_thread, err) };
	if (!accounts->report)
		return -err->code;
	accounts->clocks = clocks_find(accounts->report);
	add_threads(accounts);
	return 0;
}

void accounts_free(struct accounts *accounts)
{
	vec_free(&accounts->threads);
	if (accounts->report)
		report_free(accounts->report);
}
