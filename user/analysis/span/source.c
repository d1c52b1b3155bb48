// SPDX-License-Identifier: GPL-2.0
/* One thread at a time reads, orders and pairs; the threads decode their batches side by side. */
#include "analysis/span/source.h"

#include "analysis/span/gaps.h"
#include "analysis/span/payload.h"
#include "decode/batch.h"
#include "decode/order.h"

#define QUEUE_MEMORY (64 << 20)
#define BATCH_BYTES (128 << 10)

struct span_source {
	struct input *input;
	const struct recording *recording;
	struct event event;
	struct span_layout layout;
	bool lossy;

	pthread_mutex_t lock;
	struct pairer *pairer;
	/* NULL before the first batch, and after the last. */
	struct order *order;
	bool read_all;
};

struct span_source *span_source_new(const char *spec, struct input *input,
				    const struct formats *formats, bool lossy, struct error *err)
{
	struct pairer *pairer = pairer_new(spec, input_recording(input), formats, err);
	const struct event *begin;
	struct span_source *source;

	if (!pairer)
		return NULL;
	source = xcalloc(1, sizeof(*source));
	source->input = input;
	source->recording = input_recording(input);
	source->lossy = lossy;
	source->pairer = pairer;
	span_layout_init(&source->layout, pairer);
	begin = pairer_sides(pairer)->event;
	source->event = (struct event){ .attr = begin->attr,
					.name = (char *)source->layout.format.name,
					.index = begin->index,
					.named = true };
	return source;
}

void span_source_free(struct span_source *source)
{
	if (!source)
		return;
	if (source->order)
		order_free(source->order);
	span_layout_free(&source->layout);
	pairer_free(source->pairer);
	free(source);
}

const struct event *span_source_event(const struct span_source *source)
{
	return &source->event;
}

const struct event_format *span_source_format(const struct span_source *source)
{
	return &source->layout.format;
}

struct span_counts span_source_counts(const struct span_source *source)
{
	return pairer_counts(source->pairer);
}

static int start(struct span_source *source, struct error *err)
{
	int ret = input_rewind(source->input, err);

	if (!ret && source->lossy)
		ret = gaps_find(source->pairer, source->input, err) ?:
			      input_rewind(source->input, err);
	source->order = order_new(QUEUE_MEMORY);
	return ret;
}

static int queue_round(struct span_source *source, struct error *err)
{
	const struct record *record;
	struct sample sample;
	int ret;

	while ((ret = input_next(source->input, &record, err)) > 0) {
		if (record->type == RECORD_FINISHED_ROUND) {
			order_finish_round(source->order);
			return 0;
		}
		if (record->type != PERF_RECORD_SAMPLE)
			continue;
		ret = sample_parse(source->recording, record, &sample);
		if (ret == -EBADMSG)
			return input_corrupt(source->input, "a sample's fields overrun it", err);
		if (!ret && pairer_takes(source->pairer, sample.event) &&
		    order_add(source->order, record, sample.time, err))
			return -err->code;
	}
	source->read_all = true;
	order_release(source->order, U64_MAX);
	return ret;
}

/* In a batch, a pair is a byte for across_loss, the BEGIN's record and the END's. */
static void take_record(struct span_source *source, const struct record *record,
			struct buffer *pairs)
{
	struct span_pair pair;
	struct sample sample;

	sample_parse(source->recording, record, &sample);
	if (!pairer_add(source->pairer, record, &sample, &pair))
		return;
	buffer_putc(pairs, pair.across_loss);
	buffer_add(pairs, pair.begin, pair.begin->size);
	buffer_add(pairs, record, record->size);
}

static int fill(struct span_source *source, struct buffer *pairs, struct error *err)
{
	const struct record *record;
	int ret = 0;
	u64 time;

	if (!source->order && !source->read_all)
		ret = start(source, err);
	while (ret >= 0 && source->order && pairs->len < BATCH_BYTES) {
		ret = order_next(source->order, &record, &time, err);
		if (ret > 0)
			take_record(source, record, pairs);
		else if (!ret && !source->read_all)
			ret = queue_round(source, err);
		else
			break;
	}
	if (source->order && (ret < 0 || pairs->len < BATCH_BYTES)) {
		order_free(source->order);
		source->order = NULL;
		source->read_all = true;
	}
	return ret < 0 ? ret : pairs->len > 0;
}

int span_source_next(struct span_source *source, struct span_batch *batch, struct error *err)
{
	int ret;

	batch->pairs.len = batch->next = 0;
	pthread_mutex_lock(&source->lock);
	ret = fill(source, &batch->pairs, err);
	batch->progress = input_progress(source->input);
	pthread_mutex_unlock(&source->lock);
	return ret;
}

static void take_sample(const struct span_source *source, struct span_batch *batch,
			struct sample *sample)
{
	const struct record *record = (const struct record *)(batch->pairs.items + batch->next);

	sample_parse(source->recording, record, sample);
	batch->next += record->size;
}

const struct sample *span_batch_next(const struct span_source *source, struct span_batch *batch)
{
	struct sample *span = &batch->sample, end;
	bool across_loss;

	if (batch->next == batch->pairs.len)
		return NULL;
	across_loss = batch->pairs.items[batch->next++];
	take_sample(source, batch, span);
	take_sample(source, batch, &end);
	span_payload(&source->layout, (const struct sample *[]){ span, &end }, across_loss,
		     &batch->payload);
	span->event = &source->event;
	span->period = end.time - min(span->time, end.time);
	span->raw = (const u8 *)batch->payload.items;
	span->raw_size = batch->payload.len;
	span->counters = NULL;
	span->nr_counters = 0;
	return span;
}

void span_batch_free(struct span_batch *batch)
{
	vec_free(&batch->pairs);
	vec_free(&batch->payload);
}
