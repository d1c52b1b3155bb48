/* SPDX-License-Identifier: GPL-2.0 */
/* Decimal digits, eight at a time, for code that writes millions of numbers. */
#ifndef PROFRING_BASE_DIGITS_H
#define PROFRING_BASE_DIGITS_H

#include <endian.h>

#include "base/types.h"

#define EIGHT_DIGITS 100000000ULL
/* What write_decimal() may touch. */
#define DECIMAL_ROOM 24

/* A digit's value in each byte, the first in the lowest: one word's lanes are split three times. */
static inline u64 digit_lanes(u32 value)
{
	u64 lanes = value / 10000 | (u64)(value % 10000) << 32;
	u64 high = (lanes * 10486 >> 20) & 0x0000007f0000007fULL;

	lanes = high | (lanes - 100 * high) << 16;
	high = (lanes * 103 >> 10) & 0x000f000f000f000fULL;
	return high | (lanes - 10 * high) << 8;
}

/* All but the first @skip of eight. These calls return the end of what they wrote. */
static inline char *write_lanes(char *to, u64 lanes, unsigned int skip)
{
	*(unaligned_u64 *)to = htole64((lanes | 0x3030303030303030ULL) >> 8 * skip);
	return to + 8 - skip;
}

static inline char *write_decimal(char *to, u64 value)
{
	u64 high, top, first;

	if (value < 10) {
		*to = (char)('0' + value);
		return to + 1;
	}
	high = value / EIGHT_DIGITS;
	top = high / EIGHT_DIGITS;
	first = digit_lanes(top ?: high ?: value);
	to = write_lanes(to, first, __builtin_ctzll(first) / 8);
	if (top)
		to = write_lanes(to, digit_lanes(high % EIGHT_DIGITS), 0);
	return high ? write_lanes(to, digit_lanes(value % EIGHT_DIGITS), 0) : to;
}

#endif
