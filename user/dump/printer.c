// SPDX-License-Identifier: GPL-2.0
/* Numbers for printers. A slow reader loses records, so these stay clear of printf(). */
#include "dump/printer.h"

#include <endian.h>

#define EIGHT_DIGITS 100000000

void put_hex(struct buffer *out, u64 value)
{
	size_t digits = (67 - __builtin_clzll(value | 1)) / 4;
	u64 leftmost = htobe64(value << (64 - 4 * digits));

	bytes_text((const u8 *)&leftmost, sizeof(leftmost), out);
	out->len -= 16 - digits;
}

void align_right(struct buffer *out, size_t start, size_t width)
{
	size_t len = out->len - start;

	if (len >= width)
		return;
	vec_reserve(out, width - len);
	memmove(out->items + start + width - len, out->items + start, len);
	memset(out->items + start, ' ', width - len);
	out->len += width - len;
}

/* Splits the lanes of one word in two, three times over: four digits each, then two, then one. */
static u64 eight_digits(u32 value)
{
	u64 lanes = value / 10000 | (u64)(value % 10000) << 32;
	u64 high = (lanes * 10486 >> 20) & 0x0000007f0000007fULL;

	lanes = high | (lanes - 100 * high) << 16;
	high = (lanes * 103 >> 10) & 0x000f000f000f000fULL;
	lanes = high | (lanes - 10 * high) << 8;
	return htole64(lanes | 0x3030303030303030ULL);
}

void put_time(struct dump *dump, u64 time, unsigned int decimals)
{
	struct buffer *out = &dump->out, *high = &dump->time_digits;
	char *at;

	if (unlikely(time < NSEC_PER_SEC)) {
		buffer_printf(out, "%0*llu", (int)decimals + 1, time);
	} else {
		if (unlikely(time / EIGHT_DIGITS != dump->time_high)) {
			dump->time_high = time / EIGHT_DIGITS;
			high->len = 0;
			vec_reserve(high, 16);
			buffer_decimal(high, dump->time_high);
		}
		vec_reserve(out, 24);
		at = out->items + out->len;
		memcpy(at, high->items, 16);
		*(unaligned_u64 *)(at + high->len) = eight_digits(time % EIGHT_DIGITS);
		out->len += high->len + 8;
	}
	if (!decimals)
		return;
	vec_reserve(out, 16);
	at = out->items + out->len++ - decimals;
	memmove(at + 1, at, 9);
	*at = '.';
}

void put_cpu_number(struct buffer *out, u32 cpu)
{
	buffer_add(out, " [00", 2 + (cpu < 100) + (cpu < 10));
	buffer_decimal(out, cpu);
	buffer_putc(out, ']');
}

void put_function(struct buffer *out, const struct frame *frame)
{
	put_escaped(out, frame->name);
	if (frame->symbol) {
		put_literal(out, "+0x");
		put_hex(out, frame->offset);
	}
}
