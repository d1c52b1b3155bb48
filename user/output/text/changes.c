// SPDX-License-Identifier: GPL-2.0
/* A diff as text. */
#include "output/text/layout.h"
#include "output/text/terminal.h"
#include "output/text/times.h"

static void put_line(struct text_layout *layout, const struct change *change)
{
	const char *real = change->points > 0 ? COLOUR_RED : COLOUR_GREEN;
	const char *colour = change->noise ? COLOUR_DIM : real;

	layout_printf(layout, colour, "%+.2f", change->points);
	layout_printf(layout, colour, "%s", change_verdict(change));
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

static void put_comparison(struct view *view, const struct comparison *comparison)
{
	static const char *const titles[] = { "Change", "Verdict",     "Old",
					      "New",	"Old samples", "New samples" };
	size_t figures = view->options->show_samples ? 6 : 4;
	struct text_layout layout = { .view = view };

	put_comment(view, "%s", "");
	put_comment(view, "Samples of event '%s': %llu old, %llu new", comparison->new->event->name,
		    comparison->old->total.samples, comparison->new->total.samples);
	put_comment(view, "Changes are in points of the share that the table gives.");
	put_comment(view, "%s", "");
	for (size_t i = 0; i < figures; i++)
		layout_add_figures(&layout, titles[i], strlen("+100.00"));
	vec_for_each(column, &view->report->columns)
		layout_add_names(&layout, column->title);
	vec_for_each(change, &comparison->changes)
		for (size_t i = 0; i < view->report->columns.len; i++)
			layout_measure(&layout, figures + i, &change->cells[i]);
	layout_begin(&layout);
	vec_for_each(change, &comparison->changes)
		put_line(&layout, change);
	layout_end(&layout);
}

int render_diff_text(struct view *view, struct error *err __maybe_unused)
{
	put_header(view);
	put_notes(view);
	if (view->slowdown) {
		slowdown_put_text(view);
		return 0;
	}
	vec_for_each(comparison, &view->diff->comparisons)
		put_comparison(view, comparison);
	return 0;
}
