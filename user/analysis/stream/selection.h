/* SPDX-License-Identifier: GPL-2.0 */
/* The report's filters and spans, applied to a stream one record at a time. */
#ifndef PROFRING_ANALYSIS_STREAM_SELECTION_H
#define PROFRING_ANALYSIS_STREAM_SELECTION_H

#include "analysis/filter/filter.h"
#include "analysis/span/payload.h"
#include "analysis/stream/stream.h"
#include "resolve/symbolizer.h"

enum verdict {
	VERDICT_SHOWN,
	/* A sample of another thread or function. As in the report, it counts towards the total. */
	VERDICT_HIDDEN,
	VERDICT_DROPPED,
};

struct selection {
	struct filter records;
	/* Whether any filter was given. */
	bool active;
	u64 shown;

	/* The rest is for --span. */
	const char *spec;
	struct pairer *pairer;
	struct span_layout layout;
	struct event span_event;
	struct filter spans;
	struct buffer payload;
};

/* @selection is zeroed, and @span may be NULL. Call selection_free() after a failure too. */
int selection_init(struct selection *selection, const struct filter_options *options,
		   const char *span, struct error *err);
void selection_free(struct selection *selection);

/* Opens a recording. A relative --time or a span has it read through once beforehand. */
struct stream *selection_open(struct selection *selection, const char *path,
			      const struct names_options *names, struct warnings *warnings,
			      struct error *err);

/* Call it before the first record, and whenever stream_generation() has changed. */
int selection_bind(struct selection *selection, const struct stream *stream, struct error *err);

enum verdict selection_test(struct selection *selection, const struct stream *stream,
			    const struct item *item, struct symbolizer *symbolizer);

/* A sample's period; for a wait, only the part of it that --time keeps. */
u64 selection_period(const struct selection *selection, const struct sample *sample);

/*
 * Takes every sample, whatever its verdict. True if @item ends a span that passes the filters.
 * @span is then the BEGIN's sample with the duration as its period and @selection->layout's payload.
 */
bool selection_pair(struct selection *selection, const struct stream *stream,
		    const struct item *item, struct sample *span);

/* Fails if a filter named what was never there, and warns if the filters left nothing. */
int selection_finish(const struct selection *selection, struct warnings *warnings,
		     struct error *err);

#endif
