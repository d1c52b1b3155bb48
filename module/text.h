/* SPDX-License-Identifier: GPL-2.0 */
/* Text in a buffer of fixed size, from any context. */
#ifndef _PROFRING_TEXT_H
#define _PROFRING_TEXT_H

#include <linux/kernel.h>

/* @length counts what does not fit too, so that a first pass with no room finds the size. */
struct profring_text {
	char *buf;
	size_t size;
	size_t length;
};

__printf(2, 3) void profring_put(struct profring_text *text, const char *format, ...);
void profring_puts(struct profring_text *text, const char *string);
size_t profring_text_end(struct profring_text *text);

#endif /* _PROFRING_TEXT_H */
