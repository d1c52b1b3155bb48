/* SPDX-License-Identifier: GPL-2.0 */
/* A sample's fields, as every view writes them. */
#ifndef PROFRING_OUTPUT_TEXT_PAYLOAD_H
#define PROFRING_OUTPUT_TEXT_PAYLOAD_H

#include "base/digits.h"
#include "decode/trace/fields.h"

/* Appends @before, the field's name and @after; and its value, if that is an integer that needs no @words. */
static __always_inline bool put_plain_field(struct buffer *out, const char *before,
					    const struct field *field, const char *after,
					    const struct sample *sample, bool words)
{
	bool plain = field->kind == FIELD_INTEGER && !(words && field_may_have_words(field)) &&
		     field_is_present(field, sample);
	size_t len = field->name_len;
	char *to;

	vec_reserve(out, len + 2 * DECIMAL_ROOM);
	to = mempcpy(out->items + out->len, before, strlen(before));
	to = mempcpy(copy_words(to, field->name, len), after, strlen(after));
	if (plain)
		to = write_integer(to, field_integer(field, sample->raw + field->offset),
				   field_is_signed(field, sample));
	out->len = to - out->items;
	return plain;
}

/* A JSON string of hexadecimal digits. */
void json_bytes(struct buffer *out, const u8 *bytes, size_t size);

/* The JSON members "fields" and "text"; "raw" if @format is NULL; nothing with no payload. */
void json_payload(struct buffer *out, const struct event_format *format,
		  const struct sample *sample, const struct address_names *names,
		  struct buffer *scratch);

#endif
