/* SPDX-License-Identifier: GPL-2.0 */
/* The little of protobuf's wire format that pprof's files need. */
#ifndef PROFRING_OUTPUT_EXPORT_PROTOBUF_H
#define PROFRING_OUTPUT_EXPORT_PROTOBUF_H

#include "base/buffer.h"

#define VARINT_MAX 10

static inline size_t encode_varint(char *bytes, u64 value)
{
	size_t size = 0;

	for (; value >= 0x80; value >>= 7)
		bytes[size++] = (char)(value | 0x80);
	bytes[size++] = (char)value;
	return size;
}

static inline void put_varint(struct buffer *out, u64 value)
{
	vec_reserve(out, VARINT_MAX);
	out->len += encode_varint(out->items + out->len, value);
}

static inline void put_number(struct buffer *out, u32 field, u64 value)
{
	put_varint(out, field << 3);
	put_varint(out, value);
}

static inline void put_bytes(struct buffer *out, u32 field, const void *data, size_t size)
{
	put_varint(out, field << 3 | 2);
	put_varint(out, size);
	if (size)
		buffer_add(out, data, size);
}

/* Empties @message. */
static inline void put_message(struct buffer *out, u32 field, struct buffer *message)
{
	put_bytes(out, field, message->items, message->len);
	message->len = 0;
}

#endif
