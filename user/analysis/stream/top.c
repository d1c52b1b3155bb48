// SPDX-License-Identifier: GPL-2.0
/* Counts a stream's samples for --top. */
#include "analysis/stream/top.h"

#include "analysis/model/function.h"
#include "decode/perf/waits.h"

#define MAX_ROWS 8192
/* A row is dropped once it has faded below this share of one sample. */
#define LEAST_RECENT 0.01

static double *total_of(struct top *top, const struct event *event)
{
	const struct event *key = event_is_written(event) && !wait_kind(event) ? NULL : event;

	return &table_add(&top->totals, &key)->weight;
}

static int heaviest_first(const void *left, const void *right)
{
	const struct top_row *a = left, *b = right;
	int order = compare(b->function_share, a->function_share);

	order = order ?: strcmp(a->key.sym, b->key.sym) ?: strcmp(a->key.dso, b->key.dso);
	order = order					    ?:
			compare(a->key.level, b->key.level) ?:
			compare(a->key.event->index, b->key.event->index);
	order = order ?: compare(!!a->key.caller, !!b->key.caller) ?: compare(b->share, a->share);
	return order ?: strcmp(a->key.caller ?: "", b->key.caller ?: "");
}

/* Leaves the @keep heaviest rows, in order. */
static void rank(struct top *top, size_t keep)
{
	typeof(top->rows) all = top->rows;

	table_for_each(row, &all) {
		double total = *total_of(top, row->key.event) ?: 1;
		typeof(row->key) function = row->key;

		function.caller = NULL;
		row->share = row->weight / total;
		row->function_share = (table_find(&all, &function) ?: row)->weight / total;
	}
	memset(&top->rows, 0, sizeof(top->rows));
	vec_sort(&all, heaviest_first);
	table_for_each(row, &all) {
		if (top->rows.len < keep && row->recent >= LEAST_RECENT)
			*table_add(&top->rows, &row->key) = *row;
	}
	table_free(&all);
}

/* The first frame of the chain that lies outside the function called @name. */
static const char *find_caller(const struct frames *chain, const char *name)
{
	size_t own = 0;

	while (own < chain->len && chain->items[own].inlined)
		own++;
	own = own < chain->len && chain->items[own].name == name ? own + 1 : 0;
	if (own < chain->len)
		return chain->items[own].name;
	return chain->cut ? cut_text(chain->cut)->frame : NULL;
}

static void count_row(struct top *top, const struct top_row *sought)
{
	struct top_row *row = table_add(&top->rows, &sought->key);

	row->weight += sought->weight;
	row->recent++;
	row->samples++;
}

void top_add_hidden(struct top *top, const struct selection *selection, const struct item *item)
{
	*total_of(top, item->sample.event) += (double)selection_period(selection, &item->sample);
}

void top_add(struct top *top, const struct selection *selection, struct symbolizer *symbolizer,
	     const struct item *item)
{
	const struct thread_view *thread = &item->thread->view;
	const struct sample *sample = &item->sample;
	struct top_row sought = { .key = { sample->event, "-", "-", NULL, 0 },
				  .weight = (double)selection_period(selection, sample) };

	if (event_is_located(sample->event)) {
		struct frame frame;

		symbolize_sample(symbolizer, thread, sample, &frame);
		sought.key.dso = frame_dso(&frame);
		sought.key.sym = frame.name;
		sought.key.level = (u8)cpumode_level(sample->cpumode);
	}
	if (top->bounded && top->rows.len >= MAX_ROWS)
		rank(top, MAX_ROWS / 2);
	*total_of(top, sample->event) += sought.weight;
	count_row(top, &sought);
	if (sample_has_chain(sample))
		sought.key.caller =
			find_caller(symbolize_chain(symbolizer, thread, sample), sought.key.sym);
	if (sought.key.caller)
		count_row(top, &sought);
}

void top_rank(struct top *top)
{
	rank(top, SIZE_MAX);
}

void top_fade(struct top *top)
{
	table_for_each(total, &top->totals)
		total->weight /= 2;
	table_for_each(row, &top->rows) {
		row->weight /= 2;
		row->recent /= 2;
	}
}

void top_free(struct top *top)
{
	table_free(&top->rows);
	table_free(&top->totals);
}
