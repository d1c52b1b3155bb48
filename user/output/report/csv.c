// SPDX-License-Identifier: GPL-2.0
#include "base/escape.h"
#include "output/report/columns.h"
#include "output/report/terminal.h"

static void put_count(struct buffer *out, const struct count *count, const struct count *total)
{
	buffer_putc(out, ',');
	buffer_decimal(out, count->samples);
	buffer_putc(out, ',');
	buffer_decimal(out, count->period);
	buffer_putc(out, ',');
	put_hundredths(out, percent(count->period, total->period), 0);
}

int render_csv(struct view *view, struct error *err)
{
	const struct report *report = view->report;
	bool children = report->mode == MODE_CUMULATIVE;
	struct buffer *out = &view->text;

	(void)err;
	buffer_puts(out, "event");
	columns_put_csv(view, NULL);
	buffer_puts(out, ",samples,period,percent");
	buffer_puts(out, children ? ",children_samples,children_period,children_percent\n" : "\n");

	vec_for_each(each, &view->histograms) {
		vec_for_each(row, &(*each)->rows) {
			escape_csv(out, (*each)->event->name);
			columns_put_csv(view, row->cells);
			put_count(out, &row->self, &(*each)->total);
			if (children)
				put_count(out, &row->children, &(*each)->total);
			buffer_putc(out, '\n');
			view_drain(view);
		}
	}
	return 0;
}
