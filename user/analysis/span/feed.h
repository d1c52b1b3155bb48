/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A profile's spans, as the samples of one made-up event, "BEGIN..END". A span's sample is its
 * BEGIN's (time, thread, CPU, address, call chain), with the duration as its period and a payload
 * that holds:
 *
 *	the BEGIN's fields
 *	the END's fields, as end_NAME where the name is taken
 *	duration, in nanoseconds
 *	end_tid and end_cpu
 *	across_loss, true if the span overlaps a gap of lost records
 */
#ifndef PROFRING_ANALYSIS_SPAN_FEED_H
#define PROFRING_ANALYSIS_SPAN_FEED_H

#include "analysis/model/feed.h"
#include "analysis/span/pairer.h"

/*
 * For query.feed. @spec is as for pairer_new(), and both outlive the reports that are made with
 * them. @threaded allows a second thread.
 */
struct sample_feed *span_feed_new(const char *spec, bool threaded);
void span_feed_free(struct sample_feed *feed);

/* Over all of @report's inputs, before any filter. */
struct span_counts span_feed_counts(const struct sample_feed *feed, const struct report *report);

#endif
