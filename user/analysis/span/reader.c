// SPDX-License-Identifier: GPL-2.0
/*
 * Puts an input's samples in time order, ahead of their pairing. The first reading has noted the
 * earliest time in each part of the input, so a sample waits only as long as an earlier one can
 * still come. A batch that is in order already is handed on as it was read.
 */
#include "analysis/span/reader.h"

#include "decode/perf/order.h"

#define ORDER_MEMORY (64 << 20)
#define ORDERED_BYTES (16 << 10)
#define LOOK_AHEAD 1024

static u64 time_at(const struct record *record, size_t offset)
{
	return record->size < offset + sizeof(u64) ?
		       0 :
		       *(const unaligned_u64 *)((const u8 *)record + offset);
}

/* The samples up to this time are in order. Those after the next piece's start wait for that piece. */
static u64 settled_time(const struct span_reader *reader)
{
	return min(reader->read_all ? U64_MAX : reader->batch.settled,
		   reader->next_piece ? reader->from.next_time : U64_MAX);
}

/* Whether the batch is whole records, in time order, and before all that is still to be read. */
static bool is_ordered(const struct span_reader *reader)
{
	const struct batch *batch = &reader->batch;
	const char *at = batch->records.items;
	const struct record *record;
	u64 last = 0;

	for (; (record = batch_record(batch, at)); at += record->size) {
		u64 time = record->type == PERF_RECORD_SAMPLE ?
				   time_at(record, reader->time_offset) :
				   last;

		if (time < last)
			return false;
		last = time;
	}
	return at == batch->records.items + batch->records.len && last <= settled_time(reader);
}

static size_t wanted_time_offset(const struct span_reader *reader, const struct record *sample)
{
	const struct event *event;

	if (reader->wants_all)
		return reader->time_offset;
	event = sample_find_event(reader->from.recording, sample);
	return event ? reader->time_offsets.items[event->index] : 0;
}

static int queue_batch(struct span_reader *reader, struct error *err)
{
	const struct batch *batch = &reader->batch;
	const struct record *record;

	for (const char *at = batch->records.items; (record = batch_record(batch, at));
	     at += record->size) {
		size_t offset =
			record->type == PERF_RECORD_SAMPLE ? wanted_time_offset(reader, record) : 0;

		if (offset && order_add(reader->order, record, time_at(record, offset), err))
			return -err->code;
	}
	return 0;
}

static int hand_on(struct span_reader *reader, const struct buffer *records)
{
	reader->next = records->items;
	reader->end = records->items + records->len;
	return records->len > 0;
}

static int take_released(struct span_reader *reader, struct error *err)
{
	struct buffer *out = &reader->ordered;
	const struct record *record;
	int ret = 0;
	char *to;
	u64 time;

	out->len = 0;
	vec_reserve(out, ORDERED_BYTES + UINT16_MAX);
	for (to = out->items; to < out->items + ORDERED_BYTES;
	     to = mempcpy(to, record, record->size)) {
		ret = order_next(reader->order, &record, &time, err);
		if (ret <= 0)
			break;
		/* The queue keeps a CPU's records one after another. */
		__builtin_prefetch((const char *)record + LOOK_AHEAD);
		__builtin_prefetch((const char *)record + LOOK_AHEAD + 64);
	}
	out->len = to - out->items;
	return ret < 0 ? ret : hand_on(reader, out);
}

static int next_records(struct span_reader *reader, struct error *err)
{
	int ret;

	while (!(ret = take_released(reader, err)) && !reader->read_all) {
		ret = input_next_batch(reader->from.input, &reader->batch, err);
		reader->read_all = !ret;
		if (ret > 0 && reader->time_offset && order_is_empty(reader->order) &&
		    is_ordered(reader))
			return hand_on(reader, &reader->batch.records);
		if (ret < 0 || (ret && queue_batch(reader, err)))
			return -err->code;
		order_release(reader->order, settled_time(reader));
	}
	if (!ret && !reader->next_piece)
		spans_finish(&reader->spans, reader->from.last_time);
	return ret;
}

int span_reader_fill(struct span_reader *reader, struct error *err)
{
	size_t count = 0;
	int ret;

	while (count < DECODED_AHEAD && !(count && reader->next == reader->end)) {
		const struct record *record;

		if (reader->next == reader->end && (ret = next_records(reader, err)) <= 0)
			return ret;
		record = reader->records[count] = (const struct record *)reader->next;
		reader->next += record->size;
		if (unlikely(record->type != PERF_RECORD_SAMPLE))
			continue;
		ret = sample_parse_over(reader->from.recording, record, &reader->samples[count]);
		if (unlikely(ret == -EBADMSG))
			return error_set(err, EBADMSG,
					 "%s is corrupt: a sample's fields overrun it",
					 reader->from.path);
		count += !ret;
	}
	reader->nr_decoded = count;
	reader->nr_taken = 0;
	return 1;
}

static void start_reading(struct span_reader *reader, bool all_events)
{
	const struct recording *recording = reader->from.recording;

	reader->read_all = false;
	reader->next = reader->end = NULL;
	reader->nr_decoded = reader->nr_taken = 0;
	reader->time_offset = sample_time_offset(recording);
	reader->wants_all = reader->time_offset;
	reader->time_offsets.len = 0;
	vec_for_each(event, &recording->events) {
		u64 type = (*event)->attr.sample_type;
		bool wanted = type & PERF_SAMPLE_TIME &&
			      (all_events || spans_take(&reader->spans, *event));

		/* perf's dummy event has no samples. */
		reader->wants_all &= wanted || ((*event)->attr.type == PERF_TYPE_SOFTWARE &&
						(*event)->attr.config == PERF_COUNT_SW_DUMMY);
		vec_push(&reader->time_offsets, wanted ? sample_offset(type, PERF_SAMPLE_TIME) : 0);
	}
}

int span_reader_open(struct span_reader *reader, const struct feed_input *from, bool all_events,
		     struct error *err)
{
	bool continues = reader->next_piece == from->recording && !from->first;

	reader->from = *from;
	reader->next_piece = from->next_piece;
	if (spans_bind(&reader->spans, from->recording, from->formats, continues, err) ||
	    input_rewind(from->input, err) ||
	    (from->has_loss && spans_read_losses(&reader->spans, from->input, err)))
		return -err->code;
	if (reader->order && !continues)
		order_free(reader->order);
	if (!continues)
		reader->order = order_new(ORDER_MEMORY);
	start_reading(reader, all_events);
	return 0;
}

void span_reader_free(struct span_reader *reader)
{
	if (reader->order)
		order_free(reader->order);
	vec_free(&reader->time_offsets);
	vec_free(&reader->batch.records);
	vec_free(&reader->ordered);
	spans_free(&reader->spans);
}
