// SPDX-License-Identifier: GPL-2.0
#include "analysis/derive/accounting.h"

#include "decode/perf/waits.h"

const char *const state_names[NR_STATES] = { "running", "runnable", "blocked" };

bool event_counts_time(const struct event *event)
{
	return attr_is_clock(&event->attr) || wait_kind(event) != WAIT_NONE;
}

/* A sample of cycles at a set frequency stands for one period of that frequency. */
static bool is_paced_cycles(const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	bool cycles = attr->type == PERF_TYPE_HARDWARE ?
			      (u32)attr->config == PERF_COUNT_HW_CPU_CYCLES :
			      strstr(event->name, "cycles/") != NULL;

	return cycles && attr->freq && attr->sample_freq;
}

struct clocks clocks_find(const struct report *report)
{
	const struct event *cycles = NULL;
	struct clocks clocks = {};

	vec_for_each(histogram, &report->histograms) {
		const struct event *event = histogram->event;

		if (wait_kind(event) == WAIT_BLOCKED)
			clocks.events[STATE_BLOCKED] = event;
		else if (wait_kind(event) == WAIT_RUNNABLE)
			clocks.events[STATE_RUNNABLE] = event;
		else if (attr_is_clock(&event->attr))
			clocks.events[STATE_RUNNING] = clocks.events[STATE_RUNNING] ?: event;
		else if (is_paced_cycles(event))
			cycles = cycles ?: event;
	}
	clocks.events[STATE_RUNNING] = clocks.events[STATE_RUNNING] ?: cycles;
	return clocks;
}

enum thread_state clocks_state(const struct clocks *clocks, const struct event *event)
{
	for (enum thread_state state = 0; state < NR_STATES; state++)
		if (clocks->events[state] == event)
			return state;
	return STATE_NONE;
}

u64 count_nanoseconds(const struct event *event, struct count count)
{
	if (event_counts_time(event) || !is_paced_cycles(event))
		return count.period;
	return (__uint128_t)count.samples * NSEC_PER_SEC / event->attr.sample_freq;
}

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
