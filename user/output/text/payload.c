// SPDX-License-Identifier: GPL-2.0
/* A sample's fields as JSON. */
#include "output/text/payload.h"

#include "base/json.h"

void json_bytes(struct buffer *out, const u8 *bytes, size_t size)
{
	buffer_putc(out, '"');
	bytes_text(bytes, size, out);
	buffer_putc(out, '"');
}

static void put_field(struct buffer *out, const struct field *field, const struct sample *sample)
{
	struct field_data data;
	const char *label;
	u64 value;

	if (!field_find(field, sample, &data))
		return buffer_puts(out, "null");
	if (field->kind == FIELD_STRING)
		return escape_json(out, (const char *)data.bytes, data.size);
	if (field->kind == FIELD_BYTES)
		return json_bytes(out, data.bytes, data.size);
	if (field->kind == FIELD_BOOL || field->kind == FIELD_ARRAY) {
		field_text(field, sample, out);
		return;
	}
	value = field_integer(field, data.bytes);
	label = field->labels.len ? field_label(field, value) : NULL;
	if (label)
		escape_json(out, label, strlen(label));
	else if (field_is_signed(field, sample))
		buffer_signed(out, (s64)value);
	else
		buffer_decimal(out, value);
}

static void put_words(struct buffer *out, const struct event_format *format,
		      const struct sample *sample, const struct address_names *names,
		      struct buffer *text)
{
	bool open = false;

	vec_for_each(field, &format->fields) {
		text->len = 0;
		if (!field_may_have_words(field) || !field_words(field, sample, names, text))
			continue;
		if (!open)
			json_open(out, "text", '{');
		open = true;
		/* A field's name is an identifier, which needs no escaping. */
		json_comma(out);
		buffer_putc(out, '"');
		buffer_add(out, field->name, field->name_len);
		buffer_add(out, "\":", 2);
		escape_json(out, text->items, text->len);
	}
	buffer_add(out, "}", open);
}

void json_payload(struct buffer *out, const struct event_format *format,
		  const struct sample *sample, const struct address_names *names,
		  struct buffer *scratch)
{
	bool words = false;

	if (!sample->raw)
		return;
	if (!format) {
		json_key(out, "raw");
		return json_bytes(out, sample->raw, sample->raw_size);
	}
	json_open(out, "fields", '{');
	vec_for_each(field, &format->fields) {
		if (field->common)
			continue;
		words |= field_may_have_words(field);
		json_comma(out);
		if (!put_plain_field(out, "\"", field, "\":", sample, false))
			put_field(out, field, sample);
	}
	buffer_putc(out, '}');
	if (words)
		put_words(out, format, sample, names, scratch);
}
