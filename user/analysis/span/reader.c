// SPDX-License-Identifier: GPL-2.0
#include "analysis/span/reader.h"

#include "analysis/span/peek.h"
#include "base/thread.h"
#include "decode/perf/order.h"

#define QUEUE_MEMORY (64 << 20)
#define BATCH_BYTES (128 << 10)
/* A round's records come all at once, after its reading; this many batches even that out. */
#define NR_BATCHES 64
#define LOOK_AHEAD 1024

struct record_batch {
	struct buffer records;
	/* 1 if more batches follow, 0 for the last, or a negative errno after these records. */
	int result;
};

struct span_reader {
	/* The filling side's. @wanted is by event. */
	struct peeker peeker;
	struct input *input;
	bool *wanted;
	struct order *order;
	bool read_all;
	struct error error;

	/* Batch N is batches[N % NR_BATCHES]. Those from @taken until @filled are the taker's. */
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct record_batch batches[NR_BATCHES];
	u64 filled, taken;
	bool stopping;

	/* The taking side's. */
	const struct record_batch *batch;
	bool threaded;
	pthread_t thread;
};

void span_reader_free(struct span_reader *reader)
{
	if (reader->threaded) {
		pthread_mutex_lock(&reader->lock);
		reader->stopping = true;
		pthread_cond_signal(&reader->changed);
		pthread_mutex_unlock(&reader->lock);
		pthread_join(reader->thread, NULL);
	}
	for (size_t i = 0; i < NR_BATCHES; i++)
		vec_free(&reader->batches[i].records);
	if (reader->order)
		order_free(reader->order);
	free(reader->wanted);
	free(reader);
}

static __noinline int queue_odd_sample(struct span_reader *reader, const struct record *record,
				       struct error *err)
{
	struct sample sample;
	int ret = peeker_learn(&reader->peeker, record, &sample);

	if (ret == -EBADMSG)
		return input_corrupt(reader->input, "a sample's fields overrun it", err);
	if (ret || !reader->wanted[sample.event->index])
		return 0;
	return order_add(reader->order, record, sample.time, err);
}

static __always_inline int queue_sample(struct span_reader *reader, const struct record *record,
					struct error *err)
{
	const struct peek_slot *slot = peek_slot(&reader->peeker, record);

	if (unlikely(!slot))
		return queue_odd_sample(reader, record, err);
	if (!reader->wanted[slot->event->index])
		return 0;
	return order_add(reader->order, record, peek_u64(record, slot->time), err);
}

/* The samples that come next, as far as they lie side by side in the input's buffer. */
static int queue_run(struct span_reader *reader, struct error *err)
{
	const struct record *record;
	size_t left = input_take_samples(reader->input, &record);
	int ret = 0;

	for (; left && !ret; record = (const struct record *)((const u8 *)record + record->size)) {
		ret = queue_sample(reader, record, err);
		left -= record->size;
	}
	return ret;
}

static int queue_round(struct span_reader *reader, struct error *err)
{
	const struct record *record;
	int ret;

	while ((ret = input_next(reader->input, &record, err)) > 0) {
		if (record->type == RECORD_FINISHED_ROUND) {
			order_finish_round(reader->order);
			return 0;
		}
		if (record->type == PERF_RECORD_SAMPLE &&
		    (queue_sample(reader, record, err) || queue_run(reader, err)))
			return -err->code;
	}
	reader->read_all = true;
	order_release(reader->order, U64_MAX);
	return ret;
}

static void fill(struct span_reader *reader, struct record_batch *batch)
{
	const struct record *record;
	char *to, *full;
	int ret = 1;
	u64 time;

	/* Made here, so that it shares no cache line with what the other thread writes. */
	reader->order = reader->order ?: order_new(QUEUE_MEMORY);
	batch->records.len = 0;
	vec_reserve(&batch->records, BATCH_BYTES + UINT16_MAX);
	to = batch->records.items;
	for (full = to + BATCH_BYTES; ret > 0 && to < full;) {
		ret = order_next(reader->order, &record, &time, &reader->error);
		if (likely(ret > 0)) {
			/* The queue keeps a CPU's records one after another. */
			__builtin_prefetch((const char *)record + LOOK_AHEAD);
			__builtin_prefetch((const char *)record + LOOK_AHEAD + 64);
			to = mempcpy(to, record, record->size);
		} else if (!ret && !reader->read_all) {
			ret = queue_round(reader, &reader->error) ?: 1;
		}
	}
	batch->records.len = to - batch->records.items;
	batch->result = ret;
}

static void *fill_ahead(void *context)
{
	struct span_reader *reader = context;
	bool more = true;

	while (more) {
		struct record_batch *batch = &reader->batches[reader->filled % NR_BATCHES];

		fill(reader, batch);
		pthread_mutex_lock(&reader->lock);
		reader->filled++;
		pthread_cond_signal(&reader->changed);
		while (reader->filled - reader->taken == NR_BATCHES && !reader->stopping)
			pthread_cond_wait(&reader->changed, &reader->lock);
		more = batch->result > 0 && !reader->stopping;
		pthread_mutex_unlock(&reader->lock);
	}
	return NULL;
}

struct span_reader *span_reader_new(struct input *input, const struct pairer *pairer, bool threaded)
{
	const struct recording *recording = input_recording(input);
	struct span_reader *reader = xcalloc(1, sizeof(*reader));

	peeker_init(&reader->peeker, recording);
	reader->input = input;
	reader->wanted = xcalloc(recording->events.len, sizeof(bool));
	vec_for_each(event, &recording->events)
		reader->wanted[(*event)->index] = pairer_takes(pairer, *event);
	reader->threaded = threaded && !thread_start(&reader->thread, fill_ahead, reader);
	return reader;
}

int span_reader_next(struct span_reader *reader, const char **first, const char **end,
		     struct error *err)
{
	if (reader->batch && reader->batch->result < 0)
		*err = reader->error;
	if (reader->batch && reader->batch->result <= 0)
		return reader->batch->result;
	if (reader->threaded) {
		pthread_mutex_lock(&reader->lock);
		reader->taken += !!reader->batch;
		pthread_cond_signal(&reader->changed);
		while (reader->taken == reader->filled)
			pthread_cond_wait(&reader->changed, &reader->lock);
		pthread_mutex_unlock(&reader->lock);
	} else {
		fill(reader, reader->batches);
	}
	reader->batch = &reader->batches[reader->taken % NR_BATCHES];
	*first = reader->batch->records.items;
	*end = *first + reader->batch->records.len;
	return 1;
}
