// SPDX-License-Identifier: GPL-2.0
#include "analysis/span/feed.h"

#include "analysis/span/payload.h"
#include "analysis/span/peek.h"
#include "analysis/span/reader.h"
#include "decode/input/batch.h"

#define LOOK_AHEAD 1024

/* What is kept of one input from question to question. */
struct span_input {
	const struct recording *key;
	struct span_event *event;
	struct span_counts counts;
};

struct span_event {
	struct event event;
	struct span_layout layout;
};

struct span_feed {
	struct sample_feed feed;
	const char *spec;
	bool threaded;
	TABLE(struct span_input) inputs;

	/* From open() to close(). */
	struct span_input *now;
	const struct recording *recording;
	struct pairer *pairer;
	struct span_reader *reader;
	/* What is left of the reader's last batch. */
	const char *next, *end;
	struct buffer payload;
	struct peeker peeker;
};

static struct span_event *span_event_new(const struct pairer *pairer)
{
	struct span_event *made = xcalloc(1, sizeof(*made));

	span_layout_init(&made->layout, pairer);
	made->event.attr = pairer_sides(pairer)->event->attr;
	made->event.attr.sample_type |= PERF_SAMPLE_RAW | PERF_SAMPLE_PERIOD;
	made->event.attr.sample_type &= ~(u64)PERF_SAMPLE_READ;
	made->event.name = (char *)made->layout.format.name;
	made->event.named = true;
	return made;
}

static int open_input(struct sample_feed *feed, const struct feed_input *from,
		      const struct event **event, const struct event_format **format,
		      struct error *err)
{
	struct span_feed *spans = container_of(feed, struct span_feed, feed);

	spans->recording = input_recording(from->input);
	spans->pairer = pairer_new(spans->spec, spans->recording, from->formats, err);
	if (!spans->pairer)
		return -err->code;
	if (from->nr_gaps && pairer_read_losses(spans->pairer, from->input, err)) {
		pairer_free(spans->pairer);
		return -err->code;
	}
	spans->now = table_add(&spans->inputs, &spans->recording);
	spans->now->event = spans->now->event ?: span_event_new(spans->pairer);
	spans->reader = span_reader_new(from->input, spans->pairer, spans->threaded);
	spans->next = spans->end = NULL;
	peeker_init(&spans->peeker, spans->recording);
	*event = &spans->now->event->event;
	*format = &spans->now->event->layout.format;
	return 0;
}

static void close_input(struct sample_feed *feed)
{
	struct span_feed *spans = container_of(feed, struct span_feed, feed);

	span_reader_free(spans->reader);
	spans->now->counts = pairer_counts(spans->pairer);
	pairer_free(spans->pairer);
}

static int next_span(struct sample_feed *feed, struct sample *sample, struct error *err)
{
	static const struct sample blank;
	struct span_feed *spans = container_of(feed, struct span_feed, feed);
	const struct span_event *made = spans->now->event;
	const struct record *record;
	struct span_pair pair;
	struct sample end;

	do {
		while (unlikely(spans->next == spans->end)) {
			int ret = span_reader_next(spans->reader, &spans->next, &spans->end, err);

			if (ret <= 0)
				return ret;
		}
		record = (const struct record *)spans->next;
		__builtin_prefetch(spans->next + LOOK_AHEAD);
		__builtin_prefetch(spans->next + LOOK_AHEAD + 64);
		spans->next += record->size;
		sample_peek(&spans->peeker, record, &end);
	} while (!pairer_add(spans->pairer, record, &end, &pair));
	*sample = blank;
	sample_peek(&spans->peeker, pair.begin, sample);
	span_join(&made->layout, &pair, &end, &spans->payload, sample);
	sample->event = &made->event;
	return 1;
}

struct sample_feed *span_feed_new(const char *spec, bool threaded)
{
	struct span_feed *spans = xcalloc(1, sizeof(*spans));

	spans->feed = (struct sample_feed){ open_input, next_span, close_input };
	spans->spec = spec;
	spans->threaded = threaded;
	return &spans->feed;
}

void span_feed_free(struct sample_feed *feed)
{
	struct span_feed *spans;

	if (!feed)
		return;
	spans = container_of(feed, struct span_feed, feed);
	table_for_each(input, &spans->inputs) {
		span_layout_free(&input->event->layout);
		free(input->event);
	}
	table_free(&spans->inputs);
	vec_free(&spans->payload);
	free(spans);
}

struct span_counts span_feed_counts(const struct sample_feed *feed, const struct report *report)
{
	const struct span_feed *spans = container_of(feed, struct span_feed, feed);
	struct span_counts sum = {};

	vec_for_each(recording, &report->recordings) {
		const struct span_input *input = table_find(&spans->inputs, recording);

		if (!input)
			continue;
		sum.spans += input->counts.spans;
		sum.across_loss += input->counts.across_loss;
		sum.unended += input->counts.unended;
		sum.unbegun += input->counts.unbegun;
		sum.abandoned += input->counts.abandoned;
		sum.malformed += input->counts.malformed;
	}
	return sum;
}
