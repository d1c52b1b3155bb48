// SPDX-License-Identifier: GPL-2.0
/* A diff as text. */
#include "output/text/changes.h"

#include "output/text/layout.h"
#include "output/text/terminal.h"
#include "output/text/times.h"

#define FIGURE_WIDTH 7
#define WIDE_TERMINAL 100
#define USUAL_TERMINAL 80

static bool shows_weights(const struct view *view, const struct comparison *comparison)
{
	return comparison->by_weight && (view->options->width ?: USUAL_TERMINAL) >= USUAL_TERMINAL;
}

/* A narrow terminal has no room for both the objects and the functions. */
static bool omits_objects(const struct view *view)
{
	return view->options->width && view->options->width < WIDE_TERMINAL &&
	       !view->options->table.verbose &&
	       !strcmp(view->report->query.sort ?: "", FUNCTION_KEYS);
}

/* Without its own column, the object is named where the name does not tell. Good until the next call. */
static struct cell shown_cell(struct text_layout *layout, const struct change *change,
			      size_t column)
{
	struct cell cell = change->cells[column];

	if (!omits_objects(layout->view) || !(cell_is_unnamed(&cell) || change->has_namesake))
		return cell;
	layout->scratch.len = 0;
	if (cell_is_unnamed(&cell))
		buffer_printf(&layout->scratch, "[unnamed in %s]", change->cells[0].text);
	else
		buffer_printf(&layout->scratch, "%s in %s", cell.text, change->cells[0].text);
	cell.text = buffer_text(&layout->scratch);
	return cell;
}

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
	if (shows_weights(layout->view, comparison)) {
		layout_printf(layout, NULL, "%s", amount_text(change->old_weight, time).text);
		layout_printf(layout, NULL, "%s", amount_text(change->new_weight, time).text);
	}
	layout_printf(layout, NULL, "%.2f%%", change->old_share);
	layout_printf(layout, NULL, "%.2f%%", change->new_share);
	if (layout->view->options->show_samples) {
		layout_decimal(layout, change->old.samples);
		layout_decimal(layout, change->new.samples);
	}
	for (size_t i = omits_objects(layout->view); change->cells[i].text; i++)
		layout_name(layout, (struct cell[]){ shown_cell(layout, change, i) });
	layout_end_line(layout);
}

void comparison_put_total(struct buffer *out, const struct view *view,
			  const struct comparison *comparison)
{
	bool time = view_period_is_time(view, comparison->new);
	const struct change *total = &comparison->total;

	buffer_printf(out, "Total %s%s: ", event_label(comparison->new->event).text,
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

	layout_add_figures(&layout, "Change", FIGURE_WIDTH);
	layout_add_figures(&layout, "Verdict", 0);
	if (shows_weights(view, comparison)) {
		layout_add_figures(&layout, "Old", FIGURE_WIDTH - 1);
		layout_add_figures(&layout, "New", FIGURE_WIDTH - 1);
	}
	layout_add_figures(&layout, "Old %", FIGURE_WIDTH);
	layout_add_figures(&layout, "New %", FIGURE_WIDTH);
	if (view->options->show_samples) {
		layout_add_figures(&layout, "Old samples", 0);
		layout_add_figures(&layout, "New samples", 0);
	}
	for (size_t i = omits_objects(view); i < view->report->columns.len; i++) {
		layout_add_names(&layout, view->report->columns.items[i].title);
		vec_for_each(change, &comparison->changes)
			layout_measure(&layout, layout.columns.len - 1,
				       (struct cell[]){ shown_cell(&layout, change, i) });
	}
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
			    event_label(comparison->new->event).text,
			    comparison->old->total.samples, comparison->new->total.samples);
		put_comment(view, "%s", "");
		comparison_put_table(view, comparison);
	}
	return 0;
}
