// SPDX-License-Identifier: GPL-2.0
/* Numbers for printers. A slow reader loses records, so these stay clear of printf(). */
#include "output/records/printer.h"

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

void put_time(struct buffer *out, u64 time, unsigned int decimals)
{
	u64 nanoseconds = time % NSEC_PER_SEC;
	char *to;

	vec_reserve(out, 2 * DECIMAL_ROOM);
	to = out->items + out->len;
	if (decimals == 3) {
		to = write_decimal(to, time / 1000);
		*to = '.';
		to = write_lanes(to + 1, digit_lanes(time % 1000), 5);
	} else if (decimals) {
		to = write_decimal(to, time / NSEC_PER_SEC);
		*to++ = '.';
		*to++ = (char)('0' + nanoseconds / EIGHT_DIGITS);
		to = write_lanes(to, digit_lanes(nanoseconds % EIGHT_DIGITS), 0);
	} else {
		to = write_decimal(to, time);
	}
	out->len = to - out->items;
}

void put_seconds(struct buffer *out, u64 time, unsigned int decimals)
{
	for (u64 least = 10000 * NSEC_PER_SEC; time < least && least > NSEC_PER_SEC; least /= 10)
		buffer_putc(out, ' ');
	put_time(out, time, 9);
	out->len -= 9 - decimals;
}

void put_cpu_number(struct buffer *out, u32 cpu)
{
	buffer_add(out, " [00", 2 + (cpu < 100) + (cpu < 10));
	buffer_decimal(out, cpu);
	buffer_putc(out, ']');
}

size_t put_function(struct buffer *out, const struct frame *frame)
{
	put_escaped(out, frame->name);
	if (!frame->named)
		return 0;
	put_literal(out, "+0x");
	return out->len;
}
