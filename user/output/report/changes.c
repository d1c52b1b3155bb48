// SPDX-License-Identifier: GPL-2.0
/* A diff as text, JSON and CSV. */
#include "base/escape.h"
#include "output/report/columns.h"
#include "analysis/diff.h"
#include "output/report/json.h"
#include "output/report/terminal.h"

static const char *verdict(const struct change *change)
{
	if (change->noise)
		return "noise";
	return change->points > 0 ? "rose" : "fell";
}

static void put_numbers(struct view *view, const struct change *change)
{
	const char *real = change->points > 0 ? COLOUR_RED : COLOUR_GREEN;
	const char *colour = change->noise ? COLOUR_DIM : real;

	colour_begin(view, colour);
	buffer_printf(&view->text, "  %+7.2f  %7s", change->points, verdict(change));
	colour_end(view, colour);
	buffer_printf(&view->text, "  %6.2f%%  %6.2f%%", change->old_share, change->new_share);
	if (view->options->show_samples)
		buffer_printf(&view->text, "  %11llu  %11llu", change->old_samples,
			      change->new_samples);
}

int render_diff_text(struct view *view, struct error *err)
{
	static const struct heading numbers[] = {
		{ "Change", 7 }, { "Verdict", 7 },	{ "Old", 7 },
		{ "New", 7 },	 { "Old samples", 11 }, { "New samples", 11 },
	};

	(void)err;
	put_header(view);
	put_notes(view);
	vec_for_each(comparison, &view->diff->comparisons) {
		struct columns columns;

		put_comment(view, "%s", "");
		put_comment(view, "Samples of event '%s': %llu old, %llu new",
			    comparison->new->event->name, comparison->old->total.samples,
			    comparison->new->total.samples);
		put_comment(view, "Changes are in points of the share of samples.");
		put_comment(view, "%s", "");
		columns_init(&columns, view);
		vec_for_each(change, &comparison->changes)
			columns_measure(&columns, change->cells);
		columns_begin(&columns, numbers, view->options->show_samples ? 6 : 4);
		vec_for_each(change, &comparison->changes) {
			put_numbers(view, change);
			columns_put(&columns, change->cells);
		}
		buffer_putc(&view->text, '\n');
	}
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

int render_diff_json(struct view *view, struct error *err)
{
	struct buffer *out = &view->text;

	(void)err;
	json_begin_report(view);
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

int render_diff_csv(struct view *view, struct error *err)
{
	struct buffer *out = &view->text;

	(void)err;
	buffer_puts(out, "event");
	columns_put_csv(view, NULL);
	buffer_puts(out, ",old_samples,samples,old_percent,percent,change,verdict\n");
	vec_for_each(comparison, &view->diff->comparisons) {
		vec_for_each(change, &comparison->changes) {
			escape_csv(out, comparison->new->event->name);
			columns_put_csv(view, change->cells);
			buffer_printf(out, ",%llu,%llu,%.2f,%.2f,%.2f,%s\n", change->old_samples,
				      change->new_samples, change->old_share, change->new_share,
				      change->points, verdict(change));
			view_drain(view);
		}
	}
	return 0;
}
