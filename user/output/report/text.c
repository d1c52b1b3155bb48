// SPDX-License-Identifier: GPL-2.0
/* The table that `perf report --stdio` prints. */
#include "output/report/columns.h"
#include "output/report/graph.h"
#include "output/report/loss.h"
#include "output/report/terminal.h"

#define PERCENT_WIDTH 8
#define SAMPLES_WIDTH 12
#define PERIOD_WIDTH 16

static void put_headings(struct columns *columns)
{
	const struct view *view = columns->view;
	bool children = view->report->mode == MODE_CUMULATIVE;
	struct heading numbers[4];
	size_t count = 0;

	if (children)
		numbers[count++] = (struct heading){ "Children", PERCENT_WIDTH };
	numbers[count++] = (struct heading){ children ? "Self" : "Overhead", PERCENT_WIDTH };
	if (view->options->show_samples)
		numbers[count++] = (struct heading){ "Samples", SAMPLES_WIDTH };
	if (view->options->show_period)
		numbers[count++] = (struct heading){ "Period", PERIOD_WIDTH };
	columns_begin(columns, numbers, count);
}

static void put_numbers(struct view *view, const struct row *row, u64 total)
{
	if (view->report->mode == MODE_CUMULATIVE)
		put_percent(view, percent(row->children.period, total), 2 + PERCENT_WIDTH);
	put_percent(view, percent(row->self.period, total), 2 + PERCENT_WIDTH);
	if (view->options->show_samples)
		put_decimal(&view->text, row->self.samples, 2 + SAMPLES_WIDTH);
	if (view->options->show_period)
		put_decimal(&view->text, row->self.period, 2 + PERIOD_WIDTH);
}

static void put_event(struct view *view, const struct histogram *histogram)
{
	struct paths *paths = graph_paths(view, histogram);
	struct columns columns;

	put_comment(view, "%s", "");
	put_comment(view, "Samples: %llu of event '%s'", histogram->total.samples,
		    histogram->event->name);
	put_comment(view, "%s: %llu",
		    view->report->mode == MODE_MEM ? "Total weight" : "Event count (approx.)",
		    histogram->total.period);
	if (event_counts_time(histogram->event) && view->report->mode != MODE_BRANCH)
		put_comment(view, "Time: %.3f s", (double)histogram->total.period / NSEC_PER_SEC);
	put_comment(view, "%s", "");

	columns_init(&columns, view);
	vec_for_each(row, &histogram->rows)
		columns_measure(&columns, row->cells);
	put_headings(&columns);
	vec_for_each(row, &histogram->rows) {
		put_numbers(view, row, histogram->total.period);
		columns_put(&columns, row->cells);
		if (paths)
			graph_put(view, paths, histogram, row - histogram->rows.items);
	}
	if (paths)
		paths_free(paths);
	buffer_putc(&view->text, '\n');
}

int render_text(struct view *view, struct error *err)
{
	bool any = false;

	(void)err;
	put_header(view);
	put_comment(view, "Total Lost Samples: %llu", loss_total(view->report));
	put_notes(view);
	vec_for_each(histogram, &view->histograms) {
		if (!(*histogram)->total.samples)
			continue;
		put_event(view, *histogram);
		any = true;
	}
	if (!any)
		put_comment(view, "No samples to show.");
	return 0;
}
