// SPDX-License-Identifier: GPL-2.0
/* The heaviest rows of each event, with the rest summed in one line. */
#include "output/text/overview.h"

#include "decode/perf/waits.h"
#include "output/text/cells.h"
#include "output/text/layout.h"
#include "output/text/terminal.h"

#define LEAST_PERCENT 0.5
#define LEAST_ROWS 3
/* A table's title, its headings and its line of lighter rows. */
#define LINES_PER_TABLE 3
/* The last comment, the shell's prompt, and a spare line without which less does not leave. */
#define CLOSING_LINES 3
#define FIGURE_WIDTH 7

/* An event's rows, from the report that has the right keys for that event. */
struct part {
	const struct report *report;
	const struct histogram *histogram;
	const char *state;
	size_t rows;
};

struct parts {
	struct part *items;
	size_t len, room;
};

static void add_part(struct parts *parts, const struct report *report,
		     const struct histogram *histogram, const char *state)
{
	if (histogram->shown.samples)
		vec_push(parts, { report, histogram, state, 0 });
}

/* The wakers' samples repeat the blocked time, so they are shown only when they are alone. */
static void choose_parts(const struct view *view, struct parts *parts)
{
	static const char *const titles[] = { "Running", "Waiting for a CPU", "Blocked" };
	struct clocks clocks = clocks_find(view->report);

	vec_for_each(histogram, &view->report->histograms) {
		enum wait_kind kind = wait_kind(histogram->event);
		bool running = view->accounts && histogram->event == clocks.events[STATE_RUNNING];

		if (kind == WAIT_NONE || (kind == WAIT_WAKER && view->histograms.len == 1))
			add_part(parts, view->report, histogram,
				 running ? titles[STATE_RUNNING] : NULL);
	}
	for (int state = STATE_BLOCKED; state > STATE_RUNNING; state--) {
		const struct report *waits = view->answer->waits[state];

		if (waits)
			add_part(parts, waits, waits->histograms.items, titles[state]);
	}
}

static bool has_heavy_row(const struct part *part)
{
	const struct histogram *histogram = part->histogram;

	return part->rows < histogram->rows.len &&
	       (part->rows < LEAST_ROWS || percent(histogram->rows.items[part->rows].self.period,
						   histogram->shown.period) >= LEAST_PERCENT);
}

/* The tables take one more row in turn, so that a short one leaves its room to the others. */
static void share_lines(struct parts *parts, long lines)
{
	lines -= LINES_PER_TABLE * (long)parts->len;
	for (bool grew = true; grew;) {
		grew = false;
		vec_for_each(part, parts) {
			if (!has_heavy_row(part) || (lines <= 0 && part->rows >= LEAST_ROWS))
				continue;
			part->rows++;
			lines--;
			grew = true;
		}
	}
	/* A single lighter row takes no more room than the line that would stand for it. */
	vec_for_each(part, parts)
		part->rows += part->rows + 1 == part->histogram->rows.len;
}

static void put_title(struct view *view, const struct part *part)
{
	const struct histogram *histogram = part->histogram;
	struct buffer line = {};

	if (part->state)
		buffer_printf(&line, "%s, ", part->state);
	buffer_printf(&line, "%s%s: ", event_label(histogram->event).text,
		      view_caveat(view, histogram));
	if (view_period_is_time(view, histogram))
		buffer_printf(&line, "%s in ", duration_text((double)histogram->shown.period).text);
	if (histogram->shown.samples != histogram->total.samples)
		buffer_printf(&line, "%llu of ", histogram->shown.samples);
	buffer_printf(&line, "%llu %s%s", histogram->total.samples,
		      view_sample_noun(view, histogram), plural(histogram->total.samples));
	put_comment(view, "%s", buffer_text(&line));
	vec_free(&line);
}

static void put_figures(struct text_layout *layout, const struct histogram *histogram, u64 period)
{
	layout_percent(layout, percent(period, histogram->total.period));
	layout_printf(
		layout, NULL, "%s",
		amount_text((double)period, view_period_is_time(layout->view, histogram)).text);
}

static void put_part(struct view *view, const struct part *part)
{
	const struct histogram *histogram = part->histogram;
	const struct row *rows = histogram->rows.items;
	struct view of_part = { .options = view->options, .report = part->report };
	struct text_layout layout = { .view = view, .compact = true };
	struct cell_texts texts = { .view = &of_part };
	size_t keys = part->report->columns.len;
	u64 rest = histogram->shown.period;

	put_title(view, part);
	layout_add_figures(&layout, "Share", FIGURE_WIDTH);
	layout_add_figures(&layout, view_period_is_time(view, histogram) ? "Time" : "Count",
			   FIGURE_WIDTH - 1);
	for (size_t key = 0; key < keys; key++) {
		layout_add_names(&layout, cell_title(&part->report->columns.items[key]));
		for (size_t i = 0; i < part->rows; i++)
			layout_measure(&layout, layout.columns.len - 1,
				       (struct cell[]){ cell_shown(&texts, &rows[i], key) });
	}
	layout_begin(&layout);
	for (size_t i = 0; i < part->rows; i++) {
		put_figures(&layout, histogram, rows[i].self.period);
		for (size_t key = 0; key < keys; key++)
			layout_name(&layout, (struct cell[]){ cell_shown(&texts, &rows[i], key) });
		layout_end_line(&layout);
		rest -= rows[i].self.period;
	}
	if (part->rows < histogram->rows.len) {
		put_figures(&layout, histogram, rest);
		buffer_printf(&view->text, "  in %zu lighter rows",
			      histogram->rows.len - part->rows);
		layout_end_line(&layout);
	}
	layout_end(&layout);
	cell_texts_free(&texts);
}

void overview_put(struct view *view)
{
	long lines = (long)view->options->overview_lines - CLOSING_LINES;
	struct parts parts = {};

	/* After a list of worst cases, the overview has a screen of its own. */
	for (size_t i = 0; !view->report->query.worst && i < view->text.len; i++)
		lines -= view->text.items[i] == '\n';
	choose_parts(view, &parts);
	share_lines(&parts, lines);
	vec_for_each(part, &parts)
		put_part(view, part);
	if (parts.len)
		put_comment(view, "--stdio shows every row%s; --tui browses them.",
			    view->report->has_chains ? " with its call graph" : "");
	else
		put_comment(view, "No samples to show.");
	vec_free(&parts);
}
