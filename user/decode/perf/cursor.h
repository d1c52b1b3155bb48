/* SPDX-License-Identifier: GPL-2.0 */
/* Bounded reading of a section in the writer's byte order. Past the end, all reads give 0. */
#ifndef PROFRING_DECODE_PERF_CURSOR_H
#define PROFRING_DECODE_PERF_CURSOR_H

#include <byteswap.h>

#include "base/types.h"

struct cursor {
	const u8 *next;
	size_t left;
	bool swapped;
	bool overrun;
};

/* The next @size bytes, or NULL. */
static inline const void *cursor_take(struct cursor *cursor, u64 size)
{
	const u8 *data = cursor->next;

	if (cursor->overrun || size > cursor->left) {
		cursor->overrun = true;
		return NULL;
	}
	cursor->next += size;
	cursor->left -= size;
	return data;
}

static inline u8 cursor_u8(struct cursor *cursor)
{
	const u8 *value = cursor_take(cursor, 1);

	return value ? *value : 0;
}

static inline u16 cursor_u16(struct cursor *cursor)
{
	const u8 *data = cursor_take(cursor, sizeof(u16));
	u16 value = 0;

	if (data)
		__builtin_memcpy(&value, data, sizeof(value));
	return cursor->swapped ? bswap_16(value) : value;
}

static inline u32 cursor_u32(struct cursor *cursor)
{
	const unaligned_u32 *value = cursor_take(cursor, sizeof(u32));

	if (!value)
		return 0;
	return cursor->swapped ? bswap_32(*value) : *value;
}

static inline u64 cursor_u64(struct cursor *cursor)
{
	const unaligned_u64 *value = cursor_take(cursor, sizeof(u64));

	if (!value)
		return 0;
	return cursor->swapped ? bswap_64(*value) : *value;
}

/* DWARF's numbers: seven bits to a byte, lowest first. */
static inline u64 cursor_leb128(struct cursor *cursor, bool is_signed)
{
	u64 value = 0;

	for (unsigned int shift = 7; shift <= 70; shift += 7) {
		u8 byte = cursor_u8(cursor);

		value |= (u64)(byte & 0x7f) << (shift - 7);
		if (!(byte & 0x80))
			return is_signed && byte & 0x40 && shift < 64 ? value | U64_MAX << shift :
									value;
	}
	cursor->overrun = true;
	return 0;
}

/* A cursor over the next @size bytes. */
static inline struct cursor cursor_part(struct cursor *cursor, u64 size)
{
	const u8 *data = cursor_take(cursor, size);

	return (struct cursor){ data, data ? size : 0, cursor->swapped, cursor->overrun };
}

#endif
