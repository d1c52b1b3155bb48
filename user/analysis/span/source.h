/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A recording's spans, as the samples of one made-up event. A span's sample is its BEGIN's (time,
 * thread, CPU, address, call chain), with the duration as its period and a payload that holds:
 *
 *	duration	in nanoseconds
 *	across_loss	the span overlaps a gap of lost records
 *	end_tid, end_cpu
 *	the BEGIN's fields
 *	the END's fields, as end_NAME where the name is taken
 */
#ifndef PROFRING_ANALYSIS_SPAN_SOURCE_H
#define PROFRING_ANALYSIS_SPAN_SOURCE_H

#include "analysis/span/pairer.h"
#include "decode/input.h"

/* One thread's. Zero it first. */
struct span_batch {
	/* Pairs of records, and the offset of the next pair to decode. */
	struct buffer pairs;
	size_t next;
	struct sample sample;
	struct buffer payload;
	/* How much of the input has been read, from 0 to 1. */
	double progress;
};

struct span_source;

/**
 * span_source_new() - prepare to pair the records of an input
 * @spec: as for pairer_new()
 * @input: opened to be read again, and read to its end; the source rewinds it at its first batch
 * @lossy: @input has LOST or LOST_SAMPLES records, so one more reading must find the gaps
 */
struct span_source *span_source_new(const char *spec, struct input *input,
				    const struct formats *formats, bool lossy, struct error *err);
void span_source_free(struct span_source *source);

/*
 * The event is named "BEGIN..END", and has the BEGIN's attr and index. Both it and its format live
 * as long as @source, and formats_find() does not know them.
 */
const struct event *span_source_event(const struct span_source *source);
const struct event_format *span_source_format(const struct span_source *source);

/* For any number of threads. Returns 1, 0 when no span is left, or a negative errno. */
int span_source_next(struct span_source *source, struct span_batch *batch, struct error *err);

/* Whole once span_source_next() has returned 0. */
struct span_counts span_source_counts(const struct span_source *source);

/* The batch's next span, good until the next call; or NULL. Takes no lock. */
const struct sample *span_batch_next(const struct span_source *source, struct span_batch *batch);
void span_batch_free(struct span_batch *batch);

#endif
