// SPDX-License-Identifier: GPL-2.0
#include "decode/dense.h"

#include "decode/context.h"
#include "decode/printk.h"

/* A typed event's sample, up to its fields. */
struct typed_sample {
	struct profring_sample head;
	u32 raw_size;
	u16 type;
	u8 flags, preempt_count;
	u32 tid, padding;
	u64 fields[];
};

void producer_attr(struct perf_event_attr *attr, u32 type, u32 flags)
{
	/* perf prints the raw data of a BPF output event as plain bytes. */
	attr->type = flags & PROFRING_EVENT_TYPED ? PERF_TYPE_TRACEPOINT : PERF_TYPE_SOFTWARE;
	attr->config = flags & PROFRING_EVENT_TYPED ? type : PERF_COUNT_SW_BPF_OUTPUT;
}

bool dense_add_site(struct dense_decoder *decoder, u32 number, const struct dense_site *site)
{
	if (number >= PROFRING_MAX_SITES || site->event >= decoder->events.len ||
	    (site->size > PROFRING_MAX_PAYLOAD && site->size != PROFRING_SIZE_VARIES))
		return false;
	while (decoder->sites.len <= number)
		vec_push(&decoder->sites, {});
	free(decoder->sites.items[number].format);
	decoder->sites.items[number] = *site;
	decoder->sites.items[number].format = xstrdup(site->format);
	return true;
}

void dense_decoder_free(struct dense_decoder *decoder)
{
	vec_for_each(event, &decoder->events)
		field_filter_free(&event->filter);
	vec_for_each(site, &decoder->sites)
		free(site->format);
	vec_free(&decoder->events);
	vec_free(&decoder->sites);
}

static bool knows_site(const struct dense_decoder *decoder, u32 number)
{
	return number < decoder->sites.len && decoder->sites.items[number].format;
}

static __noinline bool learn_site(struct dense_decoder *decoder, u32 number)
{
	if (decoder->find_site)
		decoder->find_site(decoder, number);
	return knows_site(decoder, number);
}

static __always_inline bool measure(struct dense_decoder *decoder, const void *data, size_t room,
				    struct dense_record *record)
{
	const struct profring_dense *head = data;
	const u64 *next = (const u64 *)(head + 1);
	u32 number;

	if (room < sizeof(*head) || !(head->info & PROFRING_DENSE))
		return false;
	number = profring_dense_site(head->info);
	if (unlikely(!knows_site(decoder, number)) && !learn_site(decoder, number))
		return false;
	record->head = head;
	record->site = &decoder->sites.items[number];
	record->ip = record->site->ip;
	record->payload_size = record->site->size;
	if (record->payload_size == PROFRING_SIZE_VARIES) {
		if (room < sizeof(*head) + sizeof(*next) ||
		    profring_extent_size(*next) > PROFRING_MAX_PAYLOAD)
			return false;
		record->payload_size = profring_extent_size(*next);
		record->ip = profring_extent_ip(*next++);
	}
	record->payload = (const u8 *)next;
	record->size = record->payload - (const u8 *)data + ALIGN(record->payload_size, 8);
	return record->size <= room;
}

bool dense_measure(struct dense_decoder *decoder, const void *data, size_t room,
		   struct dense_record *record)
{
	return measure(decoder, data, room, record);
}

/* Appends zeros until the sample that begins at @start is aligned, and fills in its sizes. */
static void end_sample(struct buffer *out, size_t start)
{
	struct typed_sample *sample;

	buffer_add(out, &(u64){ 0 }, -out->len % 8);
	sample = (struct typed_sample *)(out->items + start);
	sample->head.header.size = out->len - start;
	sample->raw_size = out->len - start - offsetof(struct typed_sample, type);
}

/* The field "message" is a __data_loc word, which the text follows. */
static __noinline void put_message(const struct dense_record *record, struct buffer *out)
{
	size_t start = out->len, text = start + sizeof(struct typed_sample) + sizeof(u32);
	u32 location;

	out->len = text;
	printk_format(out, record->site->format, record->payload, record->payload_size);
	buffer_putc(out, 0);
	location = (out->len - text) << 16 | (PROFRING_FIELDS_OFFSET + sizeof(location));
	memcpy(out->items + text - sizeof(location), &location, sizeof(location));
	end_sample(out, start);
}

static __noinline void put_bytes(const struct dense_record *record, struct buffer *out)
{
	size_t start = out->len;

	out->len += offsetof(struct typed_sample, type);
	buffer_add(out, record->payload, record->payload_size);
	end_sample(out, start);
}

/* Takes back the sample at the end of @out, which begins at @start, unless it passes. */
static __noinline void apply_filter(const struct dense_event *event, struct buffer *out,
				    size_t start)
{
	const u64 *next = (const u64 *)(out->items + start + sizeof(struct profring_sample));

	next += !!(event->sample_type & PERF_SAMPLE_PERIOD);
	if (event->sample_type & PERF_SAMPLE_CALLCHAIN)
		next += 1 + *next;
	if (!field_filter_matches(&event->filter, (const u32 *)next + 1, *(const u32 *)next))
		out->len = start;
}

static __always_inline void put(const struct dense_decoder *decoder,
				const struct dense_record *record, u32 cpu, struct buffer *out)
{
	const struct dense_event *event = &decoder->events.items[record->site->event];
	u64 info = record->head->info, time = record->head->time;
	size_t start = out->len, words = ALIGN(record->payload_size, 8) / 8;
	size_t size = sizeof(struct typed_sample) + words * 8;
	struct typed_sample *sample;

	vec_reserve(out, size + sizeof(u64));
	sample = (struct typed_sample *)(out->items + start);
	*sample = (struct typed_sample){
		.head = { .header = { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL, size },
			  .id = PROFRING_ID_BASE + record->site->event,
			  .ip = record->ip,
			  .pid = profring_dense_pid(info),
			  .tid = profring_dense_tid(info),
			  .time = time,
			  .cpu = cpu,
			  .reserved = CONTEXT_MARK + profring_dense_context(info) },
		.raw_size = size - offsetof(struct typed_sample, type),
		.type = event->type,
		.flags = profring_common_flags(profring_dense_context(info)),
		.tid = profring_dense_tid(info),
	};
	if (event->flags & PROFRING_EVENT_PRINTK) {
		put_message(record, out);
	} else if (event->flags & PROFRING_EVENT_TYPED) {
		for (size_t i = 0; i < words; i++)
			sample->fields[i] = ((const u64 *)record->payload)[i];
		out->len += size;
	} else {
		put_bytes(record, out);
	}
	if (unlikely(time <= event->filter_until))
		apply_filter(event, out, start);
}

void dense_put(const struct dense_decoder *decoder, const struct dense_record *record, u32 cpu,
	       struct buffer *out)
{
	put(decoder, record, cpu, out);
}

/* Only a live ring has such records, so what lies within @record->size is trusted. */
static void put_plain(struct dense_decoder *decoder, const struct record *record,
		      struct buffer *out)
{
	struct profring_sample *sample;
	struct dense_event *event;
	size_t start = out->len;

	buffer_add(out, record, record->size);
	/* A LOST record has its id where a sample has. */
	sample = (struct profring_sample *)(out->items + start);
	if ((record->type != PERF_RECORD_SAMPLE && record->type != PERF_RECORD_LOST) ||
	    sample->id - PROFRING_ID_BASE >= decoder->events.len)
		return;
	event = &decoder->events.items[sample->id - PROFRING_ID_BASE];
	if (record->type == PERF_RECORD_LOST) {
		event->lost_unfiltered |=
			((struct profring_lost *)sample)->first_time <= event->filter_until;
		return;
	}
	if (event->type)
		sample->reserved += CONTEXT_MARK;
	if (sample->time <= event->filter_until)
		apply_filter(event, out, start);
}

s64 dense_expand(struct dense_decoder *decoder, const void *data, size_t size, u32 cpu,
		 struct buffer *out, size_t limit)
{
	const u8 *at = data, *end = at + size;

	while (at < end && out->len < limit) {
		const struct record *plain = (const struct record *)at;
		struct dense_record record;

		if (likely(measure(decoder, at, end - at, &record))) {
			put(decoder, &record, cpu, out);
			at += record.size;
		} else if (plain->type & PROFRING_DENSE || plain->size < sizeof(*plain) ||
			   plain->size > end - at) {
			return -EBADMSG;
		} else {
			put_plain(decoder, plain, out);
			at += plain->size;
		}
	}
	return at - (const u8 *)data;
}
