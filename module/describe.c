// SPDX-License-Identifier: GPL-2.0
/*
 * A dense record's payload as "FIELD=VALUE ...", in any context.  The payload may have been
 * overwritten with anything, so nothing in it is trusted.
 */
#include <linux/bitops.h>

#include "describe.h"

#define MAX_HEX 64 /* the most that "%*phN" shows */

static u64 load(const void *from, size_t size)
{
	u64 value = 0;

	memcpy(&value, from, min(size, sizeof(value)));
	return value;
}

static void put_number(struct profring_text *text, const struct profring_field *field, u64 value)
{
	if (field->is_signed)
		profring_put(text, "%lld", sign_extend64(value, field->size * BITS_PER_BYTE - 1));
	else
		profring_put(text, "%llu", value);
}

static void put_label(struct profring_text *text, const struct profring_field *field, u64 value)
{
	u64 mask = GENMASK_ULL(field->size * BITS_PER_BYTE - 1, 0);

	for (const struct profring_label *label = field->labels; label->name; label++)
		if ((label->value & mask) == value)
			return profring_put(text, "%s", label->name);
	put_number(text, field, value);
}

static void put_array(struct profring_text *text, const struct profring_field *field,
		      const void *at)
{
	for (u32 i = 0; i < field->count && text->length < text->size; i++) {
		profring_put(text, i ? "," : "{");
		put_number(text, field, load(at + i * field->size, field->size));
	}
	profring_put(text, field->count ? "}" : "{}");
}

static void put_chars(struct profring_text *text, const char *chars, size_t size)
{
	profring_put(text, "%.*s", (int)min(size, text->size), chars);
}

static void put_bytes(struct profring_text *text, const void *bytes, size_t size)
{
	if (size)
		profring_put(text, "%*phN%s", (int)min_t(size_t, size, MAX_HEX), bytes,
			     size > MAX_HEX ? "..." : "");
}

static void put_field(struct profring_text *text, const struct profring_field *field,
		      const void *payload, size_t size, size_t offset)
{
	u64 value = load(payload + offset, field->size);
	size_t start = (u16)value - PROFRING_FIELDS_OFFSET, length = value >> 16;

	switch (field->kind) {
	case PROFRING_KIND_INT:
		return put_number(text, field, value);
	case PROFRING_KIND_HEX:
		return profring_put(text, "0x%llx", value);
	case PROFRING_KIND_BOOL:
		return profring_put(text, value ? "true" : "false");
	case PROFRING_KIND_ENUM:
		return put_label(text, field, value);
	case PROFRING_KIND_ARRAY:
		return put_array(text, field, payload + offset);
	case PROFRING_KIND_CHARS:
		return put_chars(text, payload + offset, field->count);
	default:
		if (start > size || length > size - start)
			return;
		if (field->kind == PROFRING_KIND_STRING)
			return put_chars(text, payload + start, length);
		return put_bytes(text, payload + start, length);
	}
}

/* Puts a space before each field. */
void profring_describe(struct profring_text *text, const struct profring_site_info *site,
		       const void *payload, size_t size)
{
	const struct profring_field *field = site->entry->fields;
	size_t offset = 0;

	if (site->message.format) {
		profring_put(text, " message=");
		return profring_message_put(&site->message, text, payload, size, true);
	}
	if (!field) {
		profring_put(text, " raw=");
		return put_bytes(text, payload, size);
	}
	for (; field->name; offset += (size_t)field->size * field->count, field++) {
		offset = ALIGN(offset, field->size);
		if (offset + (size_t)field->size * field->count > size)
			return;
		profring_put(text, " %s=", field->name);
		put_field(text, field, payload, size, offset);
	}
}
