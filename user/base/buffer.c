// SPDX-License-Identifier: GPL-2.0
#include "base/buffer.h"

#include "base/digits.h"

void buffer_decimal(struct buffer *buffer, u64 value)
{
	vec_reserve(buffer, DECIMAL_ROOM);
	buffer->len = write_decimal(buffer->items + buffer->len, value) - buffer->items;
}

void buffer_hex(struct buffer *buffer, u64 value)
{
	vec_reserve(buffer, 16);
	buffer->len = write_hex(buffer->items + buffer->len, value) - buffer->items;
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list args)
{
	va_list again;
	int len;

	va_copy(again, args);
	vec_reserve(buffer, 64);
	len = vsnprintf(buffer->items + buffer->len, buffer->room - buffer->len, format, args);
	if (len >= 0 && (size_t)len >= buffer->room - buffer->len) {
		vec_reserve(buffer, len + 1);
		vsnprintf(buffer->items + buffer->len, len + 1, format, again);
	}
	va_end(again);
	buffer->len += max(len, 0);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	buffer_vprintf(buffer, format, args);
	va_end(args);
}

void buffer_flush(struct buffer *buffer, FILE *out)
{
	if (buffer->len)
		fwrite(buffer->items, 1, buffer->len, out);
	buffer->len = 0;
}
