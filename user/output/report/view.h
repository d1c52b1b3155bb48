/* SPDX-License-Identifier: GPL-2.0 */
/* Ways of showing a report. A renderer is one function, which adds to a view's text. */
#ifndef PROFRING_OUTPUT_REPORT_VIEW_H
#define PROFRING_OUTPUT_REPORT_VIEW_H

#include "base/buffer.h"
#include "analysis/hist/report.h"

enum graph_style {
	GRAPH_ABSOLUTE,
	GRAPH_FRACTAL,
	GRAPH_FLAT,
	GRAPH_FOLDED,
	GRAPH_NONE,
};

enum graph_order {
	/* Caller first with --children, and callee first without. */
	ORDER_DEFAULT,
	ORDER_CALLER,
	ORDER_CALLEE,
};

enum graph_value {
	VALUE_PERCENT,
	VALUE_PERIOD,
	VALUE_COUNT,
};

/* What -g says. */
struct graph_options {
	enum graph_style style;
	enum graph_order order;
	enum graph_value value;
	/* Branches below this percentage are left out. */
	double threshold;
	/* The most branches from one frame, or paths under one row; or 0. */
	u32 limit;
};

struct view_options {
	struct graph_options graph;
	/* Show only this event, or NULL. */
	const char *event;
	/* The function to annotate. */
	const char *symbol;
	bool intel_syntax;
	bool header, stats, show_samples, show_period, quiet, colour;
	/* Lines are cut to this many columns; 0 leaves them whole. */
	u32 width;
};

struct view {
	const struct view_options *options;
	const struct report *report;
	/* What it is compared with, or NULL. */
	const struct diff *diff;
	/* The report's histograms, or the one that was asked for. */
	VEC(const struct histogram *) histograms;
	/* The report's own, then its loss and its missing names, in words. */
	struct warnings warnings;
	/* Missing names, when they are too few to warn of. */
	struct warnings remarks;
	struct buffer text;
	FILE *out;
};

/* Fails if @options name an event that @report lacks. Call view_free() either way. */
int view_init(struct view *view, const struct report *report, const struct view_options *options,
	      struct error *err);
void view_free(struct view *view);

/* For what has room for only one event: the first with samples, and a warning if there are more. */
const struct histogram *view_one_event(struct view *view);

/* Renderers call it between lines, so that the text stays in the cache. */
static inline void view_drain(struct view *view)
{
	if (view->text.len >= 1 << 16)
		buffer_flush(&view->text, view->out);
}

static inline double percent(u64 part, u64 whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

/* Whether a numeric column's cell, which may also be "N/A" or the like, can stand unquoted. */
bool is_integer(const char *text);

/* Whether its period is in nanoseconds. */
bool event_counts_time(const struct event *event);

u64 unnamed_total(const struct report *report);
const char *unnamed_advice(const struct unnamed *unnamed);

/* Each returns 0 or a negative errno, and leaves the last of its output in @view->text. */
int render_text(struct view *view, struct error *err);
int render_json(struct view *view, struct error *err);
int render_csv(struct view *view, struct error *err);
int render_folded(struct view *view, struct error *err);
int render_html(struct view *view, struct error *err);
int render_pprof(struct view *view, struct error *err);
/* The header, the counts of records, or both. */
int render_summary(struct view *view, struct error *err);

/* What the recordings say of themselves, if the options ask for it. */
void put_header(struct view *view);

#endif
