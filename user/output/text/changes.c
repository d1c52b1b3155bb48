// SPDX-License-Identifier: GPL-2.0
/* A diff as text. */
#include "output/text/changes.h"

#include "output/text/layout.h"
#include "output/text/terminal.h"
#include "output/text/times.h"

#define FIGURE_WIDTH 7

static void put_line(struct text_layout *layout, const struct comparison *comparison,
		     const struct change *change)
{
	static const char *const colours[] = {
		[TREND_ROSE] = COLOUR_RED, [TREND_FELL] = COLOUR_GREEN, [TREND_NOISE] = COLOUR_DIM
	};
	bool time = view_period_is_time(layout->view, comparison->new);
	const char *colour = colours[change->verdict];
	double size = change->new_weight - change->old_weight;

	if (comparison->by_weight)
		layout_printf(layout, colour, "%s%s", size > 0 ? "+" : "",
			      amount_text(size, time).text);
	else
		layout_printf(layout, colour, "%+.2f", change->points);
	layout_printf(layout, colour, "%s", change_verdict(change));
	if (comparison->by_weight) {
		layout_printf(layout, NULL, "%s", amount_text(change->old_weight, time).text);
		layout_printf(layout, NULL, "%s", amount_text(change->new_weight, time).text);
	}
	layout_printf(layout, NULL, "%.2f%%", change->old_share);
	layout_printf(layout, NULL, "%.2f%%", change->new_share);
	if (layout->view->options->show_samples) {
		layout_decimal(layout, change->old.samples);
		layout_decimal(layout, change->new.samples);
	}
	for (const struct cell *cell = change->cells; cell->text; cell++)
		layout_name(layout, cell);
	layout_end_line(layout);
}

void comparison_put_total(struct buffer *out, const struct view *view,
			  const struct comparison *comparison)
{
	bool time = view_period_is_time(view, comparison->new);
	const struct change *total = &comparison->total;

	buffer_printf(out, "Total %s%s: ", comparison->new->event->name,
		      view_caveat(view, comparison->new));
	if (comparison->by_weight)
		buffer_printf(out, "%+.2f%%, %s, from %s to %s", change_percent(total),
			      change_verdict(total), amount_text(total->old_weight, time).text,
			      amount_text(total->new_weight, time).text);
	else
		buffer_puts(out, "not comparable, so changes are in points of the share");
}

void comparison_put_table(struct view *view, const struct comparison *comparison)
{
	struct text_layout layout = { .view = view };
	size_t figures;

	layout_add_figures(&layout, "Change", FIGURE_WIDTH);
	layout_add_figures(&layout, "Verdict", 0);
	if (comparison->by_weight) {
		layout_add_figures(&layout, "Old", FIGURE_WIDTH - 1);
		layout_add_figures(&layout, "New", FIGURE_WIDTH - 1);
	}
	layout_add_figures(&layout, "Old %", FIGURE_WIDTH);
	layout_add_figures(&layout, "New %", FIGURE_WIDTH);
	if (view->options->show_samples) {
		layout_add_figures(&layout, "Old samples", 0);
		layout_add_figures(&layout, "New samples", 0);
	}
	figures = layout.columns.len;
	vec_for_each(column, &view->report->columns)
		layout_add_names(&layout, column->title);
	vec_for_each(change, &comparison->changes)
		for (size_t i = 0; i < view->report->columns.len; i++)
			layout_measure(&layout, figures + i, &change->cells[i]);
	layout_begin(&layout);
	vec_for_each(change, &comparison->changes)
		put_line(&layout, comparison, change);
	layout_end(&layout);
}

static void put_totals(struct view *view)
{
	struct buffer line = {};

	vec_for_each(comparison, &view->diff->comparisons) {
		line.len = 0;
		comparison_put_total(&line, view, comparison);
		put_comment(view, "%s", buffer_text(&line));
	}
	vec_free(&line);
}

int render_diff_text(struct view *view, struct error *err __maybe_unused)
{
	put_header(view);
	if (view->slowdown) {
		slowdown_put_text(view);
		return 0;
	}
	put_totals(view);
	put_notes(view);
	vec_for_each(comparison, &view->diff->comparisons) {
		put_comment(view, "%s", "");
		put_comment(view, "Samples of event '%s': %llu old, %llu new",
			    comparison->new->event->name, comparison->old->total.samples,
			    comparison->new->total.samples);
		put_comment(view, "%s", "");
		comparison_put_table(view, comparison);
	}
	return 0;
}
