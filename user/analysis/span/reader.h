/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the samples of a profile's inputs in time order, and pairs them. */
#ifndef PROFRING_ANALYSIS_SPAN_READER_H
#define PROFRING_ANALYSIS_SPAN_READER_H

#include "analysis/model/feed.h"
#include "analysis/span/spans.h"

#define DECODED_AHEAD 32

/* Zeroed, with spans_init() for @spans, it is ready. */
struct span_reader {
	struct spans spans;

	struct feed_input from;
	/* The input that was read last goes on in this recording; or NULL. */
	const struct recording *next_piece;
	/* By event, where its samples have their time; 0 if they are not wanted. */
	VEC(u16) time_offsets;
	/* The same for all events, or 0 if they differ. */
	size_t time_offset;
	bool wants_all;
	struct batch batch;
	bool read_all;
	/* Keeps the end of one piece, which may overlap the start of the next. */
	struct order *order;
	/* The samples that have come out of @order. */
	struct buffer ordered;
	/* What is left of those, or of a batch that was in order already. */
	const char *next, *end;
	/* Decoding waits on the loads that find a sample's event, so several are decoded together. */
	struct sample samples[DECODED_AHEAD];
	const struct record *records[DECODED_AHEAD];
	size_t nr_decoded, nr_taken;
	/* The sample that was read last. */
	const struct sample *sample;
};

/* With @all_events, the samples that no pairer takes are read too. */
int span_reader_open(struct span_reader *reader, const struct feed_input *from, bool all_events,
		     struct error *err);
void span_reader_free(struct span_reader *reader);

/* For span_reader_step(). */
int span_reader_fill(struct span_reader *reader, struct error *err);

/*
 * Reads one sample, and gives it to the pairers. Returns 1, 0 at the end of the input, or a
 * negative errno. After 1 and after 0, spans_next() has the spans that this made.
 */
static __always_inline int span_reader_step(struct span_reader *reader, struct error *err)
{
	int ret;

	if (unlikely(reader->nr_taken == reader->nr_decoded) &&
	    (ret = span_reader_fill(reader, err)) <= 0)
		return ret;
	reader->sample = &reader->samples[reader->nr_taken];
	spans_add(&reader->spans, reader->records[reader->nr_taken++], reader->sample);
	return 1;
}

#endif
