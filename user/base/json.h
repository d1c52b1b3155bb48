/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The JSON writer. Each call appends a member of an object, or with @name NULL an item of an array,
 * after the comma that the text before it calls for. A value that starts a line has no comma.
 *
 * The buffer may be drained only after a whole value, since an empty buffer counts as one.
 */
#ifndef PROFRING_BASE_JSON_H
#define PROFRING_BASE_JSON_H

#include "base/error.h"
#include "base/escape.h"

static __always_inline void json_comma(struct buffer *out)
{
	char last = out->len ? *vec_last(out) : '}';

	if (last != '{' && last != '[' && last != '\n')
		buffer_putc(out, ',');
}

void json_escaped_key(struct buffer *out, const char *name);

/* Starts a member whose value the caller appends. A literal @name must need no escaping. */
static __always_inline void json_key(struct buffer *out, const char *name)
{
	json_comma(out);
	if (!name)
		return;
	if (__builtin_constant_p(strlen(name))) {
		char *to;

		vec_reserve(out, strlen(name) + 3);
		out->items[out->len] = '"';
		to = stpcpy(out->items + out->len + 1, name);
		*to++ = '"';
		*to++ = ':';
		out->len = to - out->items;
	} else {
		json_escaped_key(out, name);
	}
}

/* @bracket is '{' or '['. The caller puts the closing one, and the opening one of a document. */
static __always_inline void json_open(struct buffer *out, const char *name, char bracket)
{
	json_key(out, name);
	buffer_putc(out, bracket);
}

static __always_inline void json_number(struct buffer *out, const char *name, u64 value)
{
	json_key(out, name);
	buffer_decimal(out, value);
}

static __always_inline void json_signed(struct buffer *out, const char *name, s64 value)
{
	json_key(out, name);
	buffer_signed(out, value);
}

/* A string of our own that needs no escaping. */
static __always_inline void json_word(struct buffer *out, const char *name, const char *word)
{
	json_key(out, name);
	buffer_putc(out, '"');
	buffer_puts(out, word);
	buffer_putc(out, '"');
}

/* A NULL @text is null. */
void json_string(struct buffer *out, const char *name, const char *text);
void json_strings(struct buffer *out, const char *name, const struct warnings *list);
/* Four decimals. Infinity and NaN are null. */
void json_real(struct buffer *out, const char *name, double value);
void json_bool(struct buffer *out, const char *name, bool value);
/* A string such as "0xffff0000", since JavaScript's numbers cannot hold an address. */
void json_address(struct buffer *out, const char *name, u64 address);

#endif
