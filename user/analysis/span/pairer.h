/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Pairs records into spans, as "--span BEGIN,END[,KEY]..." asks. An END closes the latest open
 * BEGIN of the same key. A KEY is a field of both events, BEGIN_FIELD=END_FIELD, or tid (the
 * default), pid or cpu. With one event for both, a span runs from each record to the next.
 */
#ifndef PROFRING_ANALYSIS_SPAN_PAIRER_H
#define PROFRING_ANALYSIS_SPAN_PAIRER_H

#include "decode/trace/fields.h"
#include "decode/input/batch.h"

/* Past this much memory in open begins, the oldest is given up. */
#define OPEN_SPANS_MIB 128

struct span_counts {
	u64 spans;
	/* Spans that overlap a gap of lost records, and so may join the wrong two. */
	u64 across_loss;
	/* Records with no partner. @unended includes those still open, and @abandoned. */
	u64 unended, unbegun;
	/* Begins that were given up at the limit of memory. */
	u64 abandoned;
	/* Records that are too short for their fields. */
	u64 malformed;
};

struct span_pair {
	/* A copy of the BEGIN's record, good until the next call; sample_parse() decodes it. */
	const struct record *begin;
	u64 begin_time;
	bool across_loss;
};

/* One of the two events. */
struct span_side {
	/* The first event of its name. */
	const struct event *event;
	/* NULL if it has no fields. */
	const struct event_format *format;
	/* The end of the last field that has a fixed place in the payload. */
	u32 fixed_size;
};

struct pairer;

/* Fails if @spec is malformed, or names what @recording lacks. @formats outlives the pairer. */
struct pairer *pairer_new(const char *spec, const struct recording *recording,
			  const struct formats *formats, struct error *err);
void pairer_free(struct pairer *pairer);

/* The BEGIN, then the END. */
const struct span_side *pairer_sides(const struct pairer *pairer);

/* Whether @event is the BEGIN or the END. */
bool pairer_takes(const struct pairer *pairer, const struct event *event);

/* Whether the END's @field is a key, and so equals a field of the BEGIN. */
bool pairer_is_end_key(const struct pairer *pairer, const struct field *field);

/* Takes the samples in time order. True if @sample ends a span, which is then in @pair. */
bool pairer_add(struct pairer *pairer, const struct record *record, const struct sample *sample,
		struct span_pair *pair);

/* Reads @input for its loss, which flags the spans that overlap it, and rewinds it. */
int pairer_read_losses(struct pairer *pairer, struct input *input, struct error *err);

struct span_counts pairer_counts(const struct pairer *pairer);

#endif
