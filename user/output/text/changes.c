// SPDX-License-Identifier: GPL-2.0
/* A diff as text, JSON and CSV. */
#include "base/escape.h"
#include "output/export/csv.h"
#include "output/export/json.h"
#include "output/text/layout.h"
#include "output/text/terminal.h"
#include "output/text/times.h"

static const char *verdict(const struct change *change)
{
	if (change->noise)
		return "noise";
	return change->points > 0 ? "rose" : "fell";
}

static void put_line(struct text_layout *layout, const struct change *change)
{
	const char *real = change->points > 0 ? COLOUR_RED : COLOUR_GREEN;
	const char *colour = change->noise ? COLOUR_DIM : real;

	layout_printf(layout, colour, "%+.2f", change->points);
	layout_printf(layout, colour, "%s", verdict(change));
	layout_printf(layout, NULL, "%.2f%%", change->old_share);
	layout_printf(layout, NULL, "%.2f%%", change->new_share);
	if (layout->view->options->show_samples) {
		layout_decimal(layout, change->old_samples);
		layout_decimal(layout, change->new_samples);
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
	put_comment(view, "Changes are in points of the share of samples.");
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

static void note_waits(struct view *view)
{
	vec_for_each(histogram, &view->histograms)
		view_counts_samples(view, *histogram, "--fail-slower compares time");
}

int render_diff_text(struct view *view, struct error *err __maybe_unused)
{
	if (!view->slowdown)
		note_waits(view);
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

static void put_json_change(struct view *view, const struct change *change)
{
	struct buffer *out = &view->text;

	json_key(out, NULL);
	buffer_puts(out, "\n{");
	json_cells(out, view->report, change->cells);
	json_number(out, "samples", change->new_samples);
	json_number(out, "old_samples", change->old_samples);
	json_real(out, "percent", change->new_share);
	json_real(out, "old_percent", change->old_share);
	json_real(out, "change", change->points);
	json_bool(out, "noise", change->noise);
	buffer_putc(out, '}');
	view_drain(view);
}

int render_diff_json(struct view *view, struct error *err __maybe_unused)
{
	struct buffer *out = &view->text;

	if (!view->slowdown)
		note_waits(view);
	json_begin_report(view);
	if (view->slowdown)
		slowdown_put_json(view);
	json_bool(out, "old_complete", view->diff->baseline->complete);
	json_open(out, "events", '[');
	vec_for_each(comparison, &view->diff->comparisons) {
		json_begin_event(out, comparison->new);
		json_number(out, "old_samples", comparison->old->total.samples);
		json_open(out, "rows", '[');
		vec_for_each(change, &comparison->changes)
			put_json_change(view, change);
		buffer_puts(out, "]}");
	}
	buffer_puts(out, "]}\n");
	return 0;
}

int render_diff_csv(struct view *view, struct error *err __maybe_unused)
{
	struct buffer *out = &view->text;

	if (view->slowdown) {
		slowdown_put_csv(view);
		return 0;
	}
	note_waits(view);
	buffer_puts(out, "event");
	csv_put_cells(view, NULL);
	buffer_puts(out, ",old_samples,samples,old_percent,percent,change,verdict\n");
	vec_for_each(comparison, &view->diff->comparisons) {
		vec_for_each(change, &comparison->changes) {
			escape_csv(out, comparison->new->event->name);
			csv_put_cells(view, change->cells);
			buffer_printf(out, ",%llu,%llu,%.2f,%.2f,%.2f,%s\n", change->old_samples,
				      change->new_samples, change->old_share, change->new_share,
				      change->points, verdict(change));
			view_drain(view);
		}
	}
	return 0;
}
