/* SPDX-License-Identifier: GPL-2.0 */
/* What --span asks for, and what became of the records that it was to pair. */
#ifndef PROFRING_ANALYSIS_MODEL_SPANS_H
#define PROFRING_ANALYSIS_MODEL_SPANS_H

#include "base/parse.h"

/* Past this much memory in one --span's open begins, the oldest is given up. */
#define OPEN_SPANS_MIB 128

struct span_options {
	/* Each --span, as typed. */
	struct words specs;
	/* --open: only the spans that never ended are wanted. */
	bool open;
};

#define THINNED_SPANS \
	"the events were sampled, as with -c, so a begin may be paired with another's end; record every one"

/* The counts of one --span, before any filter. */
struct span_counts {
	u64 spans;
	/* Spans that overlap a gap of lost records, and so may join the wrong two. */
	u64 across_loss;
	/* Records with no partner. @unended includes @open and @abandoned. */
	u64 unended, unbegun;
	/* Begins that were still open at the end, and those among them whose end may have been lost. */
	u64 open, open_across_loss;
	/* The spans among @open that have span.skipped_end. */
	u64 skipped_ends;
	/* Begins that were given up at the limit of memory. */
	u64 abandoned;
	/* Begins that need no end: merged requests, wake-ups of a thread that kept its CPU, exits. */
	u64 cancelled;
	/* Records that are too short for their fields. */
	u64 malformed;
	/* The report's samples are the open spans, and not those that ended. */
	bool shows_open;
	/* The recording has only some of the begins or of the ends. */
	bool thinned;
	/* The name of the kind of pair, or NULL if it is none that we know. */
	const char *kind;
	/* What to record so that the pairs are surer, or NULL. */
	const char *advice;
};

#endif
