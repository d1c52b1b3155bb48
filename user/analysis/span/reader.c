// SPDX-License-Identifier: GPL-2.0
#include "analysis/span/reader.h"

#include "analysis/span/peek.h"
#include "base/thread.h"
#include "decode/order.h"

#define QUEUE_MEMORY (64 << 20)
#define BATCH_BYTES (128 << 10)
/* A round's pairs come all at once, after its reading; this many batches even that out. */
#define NR_BATCHES 64
#define LOOK_AHEAD 1024

/* In a batch. The BEGIN's record follows it, and then the END's. */
struct packed_pair {
	u64 begin_time;
	bool across_loss;
	/* Records are mostly multiples of 8 bytes, and stay aligned. */
	u8 padding[7];
} __packed;

struct pair_batch {
	struct buffer pairs;
	/* 1 if more batches follow, 0 for the last, or a negative errno after these pairs. */
	int result;
};

struct span_reader {
	bool threaded, started;
	pthread_t thread;

	/* The filling side's. */
	struct peeker peeker;
	struct input *input;
	struct pairer *pairer;
	struct order *order;
	bool read_all;
	struct error error;

	/* Batch N is batches[N % NR_BATCHES]. Those from @taken until @filled are the taker's. */
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct pair_batch batches[NR_BATCHES];
	u64 filled, taken;
	bool stopping;

	/* The taking side's: its batch, and what is left of it. */
	struct peeker taker;
	const struct pair_batch *batch;
	const char *next, *end;
};

struct span_reader *span_reader_new(struct input *input, struct pairer *pairer, bool threaded)
{
	struct span_reader *reader = xcalloc(1, sizeof(*reader));

	peeker_init(&reader->peeker, input_recording(input));
	peeker_init(&reader->taker, input_recording(input));
	reader->threaded = threaded;
	reader->input = input;
	reader->pairer = pairer;
	reader->order = order_new(QUEUE_MEMORY);
	return reader;
}

void span_reader_free(struct span_reader *reader)
{
	if (reader->started) {
		pthread_mutex_lock(&reader->lock);
		reader->stopping = true;
		pthread_cond_signal(&reader->changed);
		pthread_mutex_unlock(&reader->lock);
		pthread_join(reader->thread, NULL);
	}
	for (size_t i = 0; i < NR_BATCHES; i++)
		vec_free(&reader->batches[i].pairs);
	order_free(reader->order);
	free(reader);
}

static __always_inline int queue_sample(struct span_reader *reader, const struct record *record,
					struct error *err)
{
	struct sample sample;
	int ret = sample_peek(&reader->peeker, record, &sample);

	if (ret == -EBADMSG)
		return input_corrupt(reader->input, "a sample's fields overrun it", err);
	if (ret || !pairer_takes(reader->pairer, sample.event))
		return 0;
	return order_add(reader->order, record, sample.time, err);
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

static void take_record(struct span_reader *reader, const struct record *record,
			struct buffer *pairs)
{
	struct packed_pair *packed;
	struct span_pair pair;
	struct sample sample;
	const char *end;

	/* The queue keeps a CPU's records one after another. */
	__builtin_prefetch((const char *)record + LOOK_AHEAD);
	__builtin_prefetch((const char *)record + LOOK_AHEAD + 64);
	sample_peek(&reader->peeker, record, &sample);
	if (!pairer_add(reader->pairer, record, &sample, &pair))
		return;
	vec_reserve(pairs, sizeof(*packed) + pair.begin->size + record->size);
	packed = (struct packed_pair *)(pairs->items + pairs->len);
	*packed = (struct packed_pair){ pair.begin_time, .across_loss = pair.across_loss };
	end = mempcpy(mempcpy(packed + 1, pair.begin, pair.begin->size), record, record->size);
	pairs->len = end - pairs->items;
}

static void fill(struct span_reader *reader, struct pair_batch *batch)
{
	struct buffer pairs = batch->pairs;
	const struct record *record;
	int ret = 1;
	u64 time;

	pairs.len = 0;
	vec_reserve(&pairs, BATCH_BYTES + 1024);
	while (ret > 0 && pairs.len < BATCH_BYTES) {
		ret = order_next(reader->order, &record, &time, &reader->error);
		if (ret > 0)
			take_record(reader, record, &pairs);
		else if (!ret && !reader->read_all)
			ret = queue_round(reader, &reader->error) ?: 1;
	}
	*batch = (struct pair_batch){ pairs, ret };
}

static void *fill_ahead(void *context)
{
	struct span_reader *reader = context;
	bool more = true;

	while (more) {
		struct pair_batch *batch = &reader->batches[reader->filled % NR_BATCHES];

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

static void take_batch(struct span_reader *reader)
{
	if (reader->started) {
		pthread_mutex_lock(&reader->lock);
		reader->taken++;
		pthread_cond_signal(&reader->changed);
		while (reader->taken == reader->filled)
			pthread_cond_wait(&reader->changed, &reader->lock);
		pthread_mutex_unlock(&reader->lock);
	} else {
		fill(reader, reader->batches);
		reader->filled = 1;
		if (reader->threaded && reader->batches->result > 0)
			reader->started = !thread_start(&reader->thread, fill_ahead, reader);
	}
	reader->batch = &reader->batches[reader->taken % NR_BATCHES];
	reader->next = reader->batch->pairs.items;
	reader->end = reader->next + reader->batch->pairs.len;
}

int span_reader_next(struct span_reader *reader, struct span_pair *pair, struct sample *begin,
		     struct sample *end, struct error *err)
{
	static const struct sample blank;
	const struct packed_pair *packed;
	const struct record *record;

	while (unlikely(reader->next == reader->end)) {
		if (reader->batch && reader->batch->result < 0)
			*err = reader->error;
		if (reader->batch && reader->batch->result <= 0)
			return reader->batch->result;
		take_batch(reader);
	}
	for (size_t line = 0; line < 4; line++)
		__builtin_prefetch(reader->next + LOOK_AHEAD + 64 * line);
	packed = (const struct packed_pair *)reader->next;
	record = (const struct record *)(packed + 1);
	*pair = (struct span_pair){ record, packed->begin_time, packed->across_loss };
	record = (const struct record *)((const char *)record + record->size);
	reader->next = (const char *)record + record->size;
	*begin = blank;
	sample_peek(&reader->taker, pair->begin, begin);
	sample_peek(&reader->taker, record, end);
	return 1;
}
