/* SPDX-License-Identifier: GPL-2.0 */
/* Text from a recording is any bytes at all. These keep it mere text wherever it is shown. */
#ifndef PROFRING_BASE_ESCAPE_H
#define PROFRING_BASE_ESCAPE_H

#include "base/buffer.h"

/* Of eight bytes: 0 unless one is below the blank, or from DEL up. */
static inline u64 unprintable_bytes(u64 bytes)
{
	return (bytes | (bytes - ' ' * EACH_BYTE) | (bytes + EACH_BYTE)) & 0x80 * EACH_BYTE;
}

/*
 * Control characters (C0, DEL, C1, line separators, bidi controls) and bytes that are not UTF-8
 * become \xNN.
 */
void escape_terminal(struct buffer *out, const char *text, size_t len);

/* A quoted JSON string, also safe inside an HTML script element. Bad bytes become U+FFFD. */
void escape_json(struct buffer *out, const char *text, size_t len);

/* One CSV cell, that a spreadsheet will not take for a formula. */
void escape_csv(struct buffer *out, const char *text);

#endif
