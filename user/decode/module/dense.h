/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Turns what the module writes into perf's records: expands dense records, formats a printk's
 * message, and marks each producer's sample with its context. The input may come from a crash dump,
 * so no size in it is trusted.
 */
#ifndef PROFRING_DECODE_MODULE_DENSE_H
#define PROFRING_DECODE_MODULE_DENSE_H

#include "decode/trace/filter.h"

/* The event whose id is PROFRING_ID_BASE plus its index. */
struct dense_event {
	/* The common_type of a producer's event or a direct tracepoint; 0 for a counter. */
	u32 type;
	/* PROFRING_EVENT_*. */
	u32 flags;
	u64 sample_type;
	/* Samples up to the time @filter_until are dropped unless they pass @filter. */
	u64 filter_until;
	struct field_filter filter;
	/* When the module took over @filter, or U64_MAX if it refused. */
	u64 restricted_at;
	/* A LOST record has counted records from before @restricted_at. */
	bool lost_unfiltered;
};

struct dense_site {
	u64 ip;
	/* The index of its event. */
	u32 event;
	/* Of the payload, or PROFRING_SIZE_VARIES. */
	u32 size;
	/* A printk's format, else empty. */
	char *format;
};

/* A zeroed decoder has no events. */
struct dense_decoder {
	VEC(struct dense_event) events;
	/* By number. */
	VEC(struct site_model) sites;
	/* An old crash dump has so many sites that their numbers take the bits of the writer's state. */
	bool wide_sites;
	/* Is asked to call dense_add_site() for a site that is not known. May be NULL. */
	void (*find_site)(struct dense_decoder *decoder, u32 number);
};

/* A dense record that has been measured. */
struct dense_record {
	const struct profring_dense *head;
	const struct dense_site *site;
	const u8 *payload;
	u64 ip;
	u32 payload_size;
	/* Of the whole record. */
	u32 size;
};

/* Copies @site. For dense_expand(), set its event's filter first. False if the site is malformed, or its event is not known. */
bool dense_add_site(struct dense_decoder *decoder, u32 number, const struct dense_site *site);
void dense_decoder_free(struct dense_decoder *decoder);

/* False unless a whole dense record of a known site lies within the @room bytes at @data. */
bool dense_measure(struct dense_decoder *decoder, const void *data, size_t room,
		   struct dense_record *record);

/* Appends @record as a sample, unless its event's filter drops it. */
void dense_put(const struct dense_decoder *decoder, const struct dense_record *record, u32 cpu,
	       struct buffer *out);

/**
 * dense_expand() - append a ring's records, dense or not, to @out
 * @data: whole records, aligned to 8 bytes
 * @limit: stop once @out is about this long
 *
 * Return: how many of the @size bytes were taken, or -EBADMSG at a record that is malformed.
 */
s64 dense_expand(struct dense_decoder *decoder, const void *data, size_t size, u32 cpu,
		 struct buffer *out, size_t limit);

/* Sets the type and config by which a recording knows a producer's event. */
void producer_attr(struct perf_event_attr *attr, u32 type, u32 flags);

#endif
