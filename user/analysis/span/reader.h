/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the samples of a profile's inputs in time order, and pairs them. */
#ifndef PROFRING_ANALYSIS_SPAN_READER_H
#define PROFRING_ANALYSIS_SPAN_READER_H

#include "analysis/span/sorter.h"
#include "analysis/span/spans.h"

/* Zeroed, with spans_init() for @spans, it is ready. */
struct span_reader {
	/* Allocated apart, so that the two threads share no cache line. */
	struct sorter *sorter;
	struct spans spans;
	struct feed_input from;
	/* The last batch, and what is left of it. */
	struct buffer records;
	const struct sorted_sample *next, *end;
	/* The sample that was read last. */
	struct sample sample;
};

/* With @all_events, the samples that no pairer takes are read too. */
int span_reader_open(struct span_reader *reader, const struct feed_input *from, bool all_events,
		     struct error *err);
/* Lets go of the input, whether or not all of it has been read. */
void span_reader_close(struct span_reader *reader);
void span_reader_free(struct span_reader *reader);

/* For span_reader_step(). */
int span_reader_fill(struct span_reader *reader, struct error *err);

/*
 * Reads one sample, and gives it to the pairers. Returns 1, 0 at the end of the input, or a
 * negative errno. After 1 and after 0, spans_next() has the spans that this made.
 */
static __always_inline int span_reader_step(struct span_reader *reader, struct error *err)
{
	const struct record *record;
	int ret;

	if (unlikely(reader->next == reader->end) && (ret = span_reader_fill(reader, err)) <= 0)
		return ret;
	record = (const struct record *)(reader->records.items + reader->next->offset);
	/* The records were written on another core. */
	__builtin_prefetch((const char *)record + 1024);
	__builtin_prefetch((const char *)record + 1024 + 64);
	if (unlikely(sample_parse_as(reader->from.recording,
				     reader->from.recording->events.items[reader->next++->event],
				     record, &reader->sample)))
		return error_set(err, EBADMSG, "%s is corrupt: a sample's fields overrun it",
				 reader->from.path);
	spans_add(&reader->spans, record, &reader->sample);
	return 1;
}

#endif
