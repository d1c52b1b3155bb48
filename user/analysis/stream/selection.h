/* SPDX-License-Identifier: GPL-2.0 */
/* The report's filters and spans, applied to a stream one record at a time. */
#ifndef PROFRING_ANALYSIS_STREAM_SELECTION_H
#define PROFRING_ANALYSIS_STREAM_SELECTION_H

#include "analysis/filter/filter.h"
#include "analysis/span/spans.h"
#include "analysis/stream/stream.h"
#include "decode/trace/call-filter.h"
#include "resolve/symbolizer.h"

enum verdict {
	VERDICT_SHOWN,
	/* A sample of another thread or function. As in the report, it counts towards the total. */
	VERDICT_HIDDEN,
	VERDICT_DROPPED,
};

struct filtered_calls {
	/* The event is of calls whose entries have the fields of --filter. */
	bool entries, returns;
	/* The event is of calls, and -e chooses others. */
	bool unpaired;
	struct call_fields fields;
};

struct selection {
	struct filter records;
	/* Whether any filter was given. */
	bool active;
	u64 shown;
	/* By the events' indexes. */
	VEC(struct filtered_calls) calls;
	struct call_filter call_filter;

	/* The rest is for --span, without which @pairing is NULL. */
	const struct span_options *pairing;
	struct spans spans;
	struct filter of_spans;
	/* The time of the recording's last sample. */
	u64 last_time;
};

/* @selection is zeroed, and @pairing outlives it. Call selection_free() after a failure too. */
int selection_init(struct selection *selection, const struct filter_options *options,
		   const struct span_options *pairing, struct error *err);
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

/* Takes every sample, whatever its verdict; and NULL at the end of the recording. */
void selection_pair(struct selection *selection, const struct stream *stream,
		    const struct item *item);

/* The next of the spans that selection_pair() has made and that pass the filters, or NULL. */
const struct span *selection_next_span(struct selection *selection, const struct stream *stream,
				       struct symbolizer *symbolizer);

/* Fails if a filter named what was never there, and warns if the filters left nothing. */
int selection_finish(const struct selection *selection, struct warnings *warnings,
		     struct error *err);

#endif
