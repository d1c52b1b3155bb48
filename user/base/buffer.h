/* SPDX-License-Identifier: GPL-2.0 */
/* Bytes or text being put together. It is a VEC: see base/vec.h for the rest. */
#ifndef PROFRING_BASE_BUFFER_H
#define PROFRING_BASE_BUFFER_H

#include <stdarg.h>
#include <stdio.h>

#include "base/vec.h"

struct buffer {
	char *items;
	size_t len, room;
};

static inline void buffer_add(struct buffer *buffer, const void *data, size_t size)
{
	vec_append(buffer, data, size);
}

static inline void buffer_puts(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}

static inline void buffer_putc(struct buffer *buffer, int c)
{
	vec_push(buffer, (char)c);
}

/* Numbers as bytes, in this machine's order. */
static inline void buffer_u32(struct buffer *buffer, u32 value)
{
	buffer_add(buffer, &value, sizeof(value));
}

static inline void buffer_u64(struct buffer *buffer, u64 value)
{
	buffer_add(buffer, &value, sizeof(value));
}

/* The contents as a C string, good until the next change. */
static inline char *buffer_text(struct buffer *buffer)
{
	vec_reserve(buffer, 1);
	buffer->items[buffer->len] = 0;
	return buffer->items;
}

void buffer_decimal(struct buffer *buffer, u64 value);
/* Without "0x". */
void buffer_hex(struct buffer *buffer, u64 value);

static inline void buffer_signed(struct buffer *buffer, s64 value)
{
	if (value < 0)
		buffer_putc(buffer, '-');
	buffer_decimal(buffer, value < 0 ? -(u64)value : (u64)value);
}

void buffer_printf(struct buffer *buffer, const char *format, ...) __printf(2, 3);
void buffer_vprintf(struct buffer *buffer, const char *format, va_list args) __printf(2, 0);

/* Writes the contents and empties the buffer. A failure shows in ferror(@out). */
void buffer_flush(struct buffer *buffer, FILE *out);

#endif
