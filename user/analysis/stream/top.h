/* SPDX-License-Identifier: GPL-2.0 */
/* --top's counts of a stream's samples by function and caller, in which older samples fade. */
#ifndef PROFRING_ANALYSIS_STREAM_TOP_H
#define PROFRING_ANALYSIS_STREAM_TOP_H

#include "analysis/stream/selection.h"

struct top_row {
	struct {
		const struct event *event;
		/* @caller is NULL in a function's own row. */
		const char *dso, *sym, *caller;
		/* As site.level, in a word so that the key has no padding. */
		u64 level;
	} key;
	/* Periods and samples, both fading. */
	double weight, recent;
	u64 samples;
	/* Set by top_rank(): the share of this row, and that of its function's row. */
	double share, function_share;
};

struct top_total {
	/* NULL for tracepoints and producers' events, which have one row each and share one total. */
	const struct event *key;
	double weight;
};

/* A zeroed table is empty. */
struct top {
	TABLE(struct top_row) rows;
	TABLE(struct top_total) totals;
	/* The lightest rows are dropped, so that memory does not grow with time. */
	bool bounded;
};

/* As in a report, a sample weighs its period, and a hidden sample counts towards the total. */
void top_add(struct top *top, const struct selection *selection, struct symbolizer *symbolizer,
	     const struct item *item);
void top_add_hidden(struct top *top, const struct selection *selection, const struct item *item);

/* Orders the rows: functions by share, each followed by its callers by share. */
void top_rank(struct top *top);

/* Halves the weight of all samples so far. */
void top_fade(struct top *top);
void top_free(struct top *top);

#endif
