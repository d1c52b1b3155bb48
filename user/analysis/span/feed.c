// SPDX-License-Identifier: GPL-2.0
/* Hands a span reader's spans to the counting. */
#include "analysis/span/feed.h"

#include "analysis/span/reader.h"

struct span_feed {
	struct sample_feed feed;
	const struct span_options *options;
	struct span_reader reader;
	bool ended;
};

static struct span_feed *to_span_feed(const struct sample_feed *feed)
{
	return container_of(feed, struct span_feed, feed);
}

static int open_input(struct sample_feed *feed, const struct feed_input *from,
		      struct fed_events *events, struct error *err)
{
	struct span_feed *spans = to_span_feed(feed);
	int ret = span_reader_open(&spans->reader, from, false, err);

	spans->ended = false;
	for (size_t i = 0; !ret && i < spans->reader.spans.layouts.len; i++) {
		const struct span_layout *layout = spans->reader.spans.layouts.items[i];
		enum fed_use use = layout->open == spans->options->open ? FED_COUNTED :
				   layout->open				? FED_RANKED :
									  FED_UNUSED;

		vec_push(events, { &layout->event, &layout->format, use });
	}
	return ret;
}

static int next_span(struct sample_feed *feed, const struct sample **sample, struct error *err)
{
	struct span_feed *spans = to_span_feed(feed);

	for (;;) {
		const struct span *span = spans_next(&spans->reader.spans);
		int ret;

		if (span && (spans->options->open ? span->layout->open : !span->skipped_end)) {
			*sample = &span->sample;
			return 1;
		}
		if (span)
			continue;
		if (spans->ended)
			return 0;
		ret = span_reader_step(&spans->reader, err);
		if (ret < 0)
			return ret;
		spans->ended = !ret;
	}
}

static void add_counts(const struct sample_feed *feed, u32 event, struct span_counts *sum)
{
	const struct spans *spans = &to_span_feed(feed)->reader.spans;
	struct span_counts counts = spans_counts(spans, spans->layouts.items[event]->pairer);

	sum->spans += counts.spans;
	sum->across_loss += counts.across_loss;
	sum->unended += counts.unended;
	sum->unbegun += counts.unbegun;
	sum->open += counts.open;
	sum->open_across_loss += counts.open_across_loss;
	sum->skipped_ends += counts.skipped_ends;
	sum->abandoned += counts.abandoned;
	sum->cancelled += counts.cancelled;
	sum->malformed += counts.malformed;
	sum->shows_open = to_span_feed(feed)->options->open;
	sum->thinned |= counts.thinned;
	sum->kind = counts.kind ?: sum->kind;
	sum->advice = counts.advice ?: sum->advice;
}

static void close_input(struct sample_feed *feed)
{
	span_reader_close(&to_span_feed(feed)->reader);
}

struct sample_feed *span_feed_new(const struct span_options *options)
{
	struct span_feed *spans = xcalloc(1, sizeof(*spans));

	spans->feed = (struct sample_feed){ open_input, next_span, close_input, add_counts };
	spans->options = options;
	spans_init(&spans->reader.spans, options);
	return &spans->feed;
}

void span_feed_free(struct sample_feed *feed)
{
	if (!feed)
		return;
	span_reader_free(&to_span_feed(feed)->reader);
	free(to_span_feed(feed));
}

const struct span_options *span_feed_options(const struct sample_feed *feed)
{
	return to_span_feed(feed)->options;
}
