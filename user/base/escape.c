// SPDX-License-Identifier: GPL-2.0
#include "base/escape.h"

#define REPLACEMENT 0xfffd

/* The length of the well-formed UTF-8 sequence at @text, or 0. */
static size_t decode(const u8 *text, size_t len, u32 *point)
{
	static const u32 least[] = { [2] = 0x80, 0x800, 0x10000 };
	size_t size = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;

	*point = text[0];
	if (text[0] < 0x80)
		return 1;
	if (text[0] < 0xc0 || text[0] > 0xf4 || size > len)
		return 0;
	*point &= 0x7f >> size;
	for (size_t i = 1; i < size; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		*point = *point << 6 | (text[i] & 0x3f);
	}
	if (*point < least[size] || *point > 0x10ffff || (*point >= 0xd800 && *point <= 0xdfff))
		return 0;
	return size;
}

static bool is_control(u32 point)
{
	return point < 0x20 || (point >= 0x7f && point < 0xa0) ||
	       (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
}

static bool is_plain(u8 c)
{
	return c >= 0x20 && c < 0x7f;
}

void escape_terminal(struct buffer *out, const char *text, size_t len)
{
	const u8 *at = (const u8 *)text, *end = at + len;

	while (at < end) {
		size_t size = 0;
		u32 point;

		while (end - at - size >= 8 &&
		       !unprintable_bytes(*(const unaligned_u64 *)(at + size)))
			size += 8;
		while (at + size < end && is_plain(at[size]))
			size++;
		if (!size) {
			size = decode(at, end - at, &point);
			if (!size || is_control(point)) {
				buffer_printf(out, "\\x%02x", *at++);
				continue;
			}
		}
		buffer_add(out, at, size);
		at += size;
	}
}

/* Only "</" and "<!" mean anything inside a script element, so C++ templates stay readable. */
static bool is_plain_json(const u8 *at, const u8 *end)
{
	if (*at == '<' && at + 1 < end)
		return at[1] != '/' && at[1] != '!';
	return is_plain(*at) && *at != '"' && *at != '\\';
}

/* Of eight plain bytes. A top bit is set only if some byte equals @c, and so borrows. */
static bool has_byte(u64 bytes, u8 c)
{
	return ((bytes ^ c * EACH_BYTE) - EACH_BYTE) & 0x80 * EACH_BYTE;
}

static bool all_plain_json(u64 bytes)
{
	return !unprintable_bytes(bytes) && !has_byte(bytes, '"') && !has_byte(bytes, '\\') &&
	       !has_byte(bytes, '<');
}

void escape_json(struct buffer *out, const char *text, size_t len)
{
	const u8 *at = (const u8 *)text, *end = at + len;

	buffer_putc(out, '"');
	while (at < end) {
		size_t size = 0;
		u32 point;

		while (end - at - size >= 8 && all_plain_json(*(const unaligned_u64 *)(at + size)))
			size += 8;
		while (at + size < end && is_plain_json(at + size, end))
			size++;
		if (size) {
			buffer_add(out, at, size);
			at += size;
			continue;
		}
		size = decode(at, end - at, &point);
		if (point == '"' || point == '\\')
			buffer_printf(out, "\\%c", point);
		else if (size <= 1 || is_control(point))
			buffer_printf(out, "\\u%04x", size ? point : REPLACEMENT);
		else
			buffer_add(out, at, size);
		at += size ?: 1;
	}
	buffer_putc(out, '"');
}

void escape_csv(struct buffer *out, const char *text)
{
	char first = text[strspn(text, " ")];
	bool quoted = strpbrk(text, "\",;");

	if (quoted)
		buffer_putc(out, '"');
	if (first && strchr("=+-@", first))
		buffer_putc(out, '\'');
	while (*text) {
		size_t len = strcspn(text, "\"");

		escape_terminal(out, text, len);
		text += len;
		if (*text) {
			buffer_puts(out, "\"\"");
			text++;
		}
	}
	if (quoted)
		buffer_putc(out, '"');
}
