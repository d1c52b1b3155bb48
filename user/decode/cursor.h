/* SPDX-License-Identifier: GPL-2.0 */
/* Bounded reading of a section in the writer's byte order. Past the end, all reads give 0. */
#ifndef PROFRING_DECODE_CURSOR_H
#define PROFRING_DECODE_CURSOR_H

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

#endif
