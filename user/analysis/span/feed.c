// SPDX-License-Identifier: GPL-2.0
#include "analysis/span/feed.h"

#include "analysis/span/gaps.h"
#include "analysis/span/payload.h"
#include "decode/batch.h"
#include "decode/order.h"

#define QUEUE_MEMORY (64 << 20)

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
	TABLE(struct span_input) inputs;

	/* From open() to close(). */
	struct span_input *now;
	struct input *input;
	const struct recording *recording;
	struct pairer *pairer;
	struct order *order;
	bool read_all;
	struct buffer payload;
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

	spans->input = from->input;
	spans->recording = input_recording(from->input);
	spans->pairer = pairer_new(spans->spec, spans->recording, from->formats, err);
	if (!spans->pairer)
		return -err->code;
	if (from->nr_gaps &&
	    (gaps_find(spans->pairer, from->input, err) || input_rewind(from->input, err))) {
		pairer_free(spans->pairer);
		return -err->code;
	}
	spans->now = table_add(&spans->inputs, &spans->recording);
	spans->now->event = spans->now->event ?: span_event_new(spans->pairer);
	spans->order = order_new(QUEUE_MEMORY);
	spans->read_all = false;
	*event = &spans->now->event->event;
	*format = &spans->now->event->layout.format;
	return 0;
}

static void close_input(struct sample_feed *feed)
{
	struct span_feed *spans = container_of(feed, struct span_feed, feed);

	spans->now->counts = pairer_counts(spans->pairer);
	pairer_free(spans->pairer);
	order_free(spans->order);
}

static int queue_round(struct span_feed *spans, struct error *err)
{
	const struct record *record;
	struct sample sample;
	int ret;

	while ((ret = input_next(spans->input, &record, err)) > 0) {
		if (record->type == RECORD_FINISHED_ROUND) {
			order_finish_round(spans->order);
			return 0;
		}
		if (record->type != PERF_RECORD_SAMPLE)
			continue;
		ret = sample_parse(spans->recording, record, &sample);
		if (ret == -EBADMSG)
			return input_corrupt(spans->input, "a sample's fields overrun it", err);
		if (!ret && pairer_takes(spans->pairer, sample.event) &&
		    order_add(spans->order, record, sample.time, err))
			return -err->code;
	}
	spans->read_all = true;
	order_release(spans->order, U64_MAX);
	return ret;
}

static bool take_record(struct span_feed *spans, const struct record *record, struct sample *span)
{
	const struct span_event *made = spans->now->event;
	struct span_pair pair;
	struct sample end;

	sample_parse(spans->recording, record, &end);
	if (!pairer_add(spans->pairer, record, &end, &pair))
		return false;
	span_sample(&made->layout, spans->recording, &pair, &end, &spans->payload, span);
	span->event = &made->event;
	return true;
}

static int next_span(struct sample_feed *feed, struct sample *sample, struct error *err)
{
	struct span_feed *spans = container_of(feed, struct span_feed, feed);
	const struct record *record;
	u64 time;

	for (;;) {
		int ret = order_next(spans->order, &record, &time, err);

		if (ret > 0 && take_record(spans, record, sample))
			return 1;
		if (!ret && spans->read_all)
			return 0;
		ret = ret ?: queue_round(spans, err);
		if (ret < 0)
			return ret;
	}
}

struct sample_feed *span_feed_new(const char *spec)
{
	struct span_feed *spans = xcalloc(1, sizeof(*spans));

	spans->feed = (struct sample_feed){ open_input, next_span, close_input };
	spans->spec = spec;
	return &spans->feed;
}

void span_feed_free(struct sample_feed *feed)
{
	struct span_feed *spans = container_of(feed, struct span_feed, feed);

	if (!feed)
		return;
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
