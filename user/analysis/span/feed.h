/* SPDX-License-Identifier: GPL-2.0 */
/* A profile's spans, as the samples of one made-up event for each --span: see payload.h. */
#ifndef PROFRING_ANALYSIS_SPAN_FEED_H
#define PROFRING_ANALYSIS_SPAN_FEED_H

#include "analysis/model/feed.h"
#include "analysis/model/spans.h"

/* For query.feed. @options and the feed outlive the reports that are made with it. */
struct sample_feed *span_feed_new(const struct span_options *options);
void span_feed_free(struct sample_feed *feed);

/* The options of a feed that span_feed_new() made. */
const struct span_options *span_feed_options(const struct sample_feed *feed);

#endif
