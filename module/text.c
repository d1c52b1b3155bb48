// SPDX-License-Identifier: GPL-2.0
/* Text in a buffer of fixed size, from any context. */
#include <linux/string.h>

#include "text.h"

void profring_put(struct profring_text *text, const char *format, ...)
{
	size_t at = min(text->length, text->size);
	va_list args;

	va_start(args, format);
	text->length += vsnprintf(text->buf + at, text->size - at, format, args);
	va_end(args);
}

/* As profring_put() of "%s", and many times faster. */
void profring_puts(struct profring_text *text, const char *string)
{
	size_t at = min(text->length, text->size);
	ssize_t length = strscpy(text->buf + at, string ?: "(null)", text->size - at);

	text->length += length >= 0 ? length : strlen(string ?: "(null)");
}

/* Ends the text with a NUL, and with "..." before that if it was cut.  Returns its length. */
size_t profring_text_end(struct profring_text *text)
{
	size_t length = min(text->length, text->size - 1);

	if (length < text->length && length >= 3)
		memset(text->buf + length - 3, '.', 3);
	text->buf[length] = '\0';
	return length;
}
