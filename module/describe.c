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

/* A line of a tracepoint's format: "\tfield:char comm[16];\toffset:8;\tsize:16;\tsigned:0;". */
struct format_field {
	const char *type;
	const char *name;
	const char *end;
	unsigned int offset, size, is_signed;
};

static bool parse_field(const char *line, struct format_field *field)
{
	field->type = line;
	field->end = strchr(line, ';');
	if (!field->end || sscanf(field->end, "; offset:%u; size:%u; signed:%u", &field->offset,
				  &field->size, &field->is_signed) != 3)
		return false;
	field->name = field->end;
	/* An array's length may have blanks in it. */
	if (field->name[-1] == ']')
		while (field->name > line && *field->name != '[')
			field->name--;
	while (field->name > line && field->name[-1] != ' ')
		field->name--;
	return true;
}

static bool type_has(const struct format_field *field, const char *text)
{
	return strnstr(field->type, text, field->name - field->type);
}

/* A function is named, and any other pointer is hashed. */
static void put_pointer(struct profring_text *text, const void *pointer)
{
	char start[2];

	snprintf(start, sizeof(start), "%ps", pointer);
	if (*start == '0')
		profring_put(text, "%p", pointer);
	else
		profring_put(text, "%ps", pointer);
}

/* @raw is @size bytes of raw data, whose common fields are not there to be read. */
static void put_format_field(struct profring_text *text, const struct format_field *field,
			     const void *raw, size_t size)
{
	struct profring_field number = { .size = field->size, .is_signed = field->is_signed };
	u64 value = load(raw + field->offset, field->size);
	size_t start = field->offset, length = field->size;

	if (type_has(field, "_loc ")) {
		start = (u16)value + (type_has(field, "__rel_loc") ? start + length : 0);
		length = value >> 16;
	} else if (field->end[-1] != ']' && length && length <= sizeof(value)) {
		/* A string has no symbol, and would get the name of whatever lies before it. */
		if (type_has(field, "char") && type_has(field, "*"))
			return profring_put(text, "%p", (void *)value);
		if (type_has(field, "*"))
			return put_pointer(text, (void *)value);
		return put_number(text, &number, value);
	}
	if (start < PROFRING_TRACEPOINT_OFFSET || start > size || length > size - start)
		return;
	if (type_has(field, "char") && !type_has(field, "unsigned"))
		return put_chars(text, raw + start, length);
	put_bytes(text, raw + start, length);
}

/* The kernel's own printing of a tracepoint takes locks, and is gone with the tracepoint's module. */
static void describe_tracepoint(struct profring_text *text, const char *format, const void *raw,
				size_t size)
{
	static const char heading[] = "\n\tfield:";
	struct format_field field;

	while ((format = strstr(format, heading))) {
		format += strlen(heading);
		if (!parse_field(format, &field) || field.offset < PROFRING_TRACEPOINT_OFFSET ||
		    (size_t)field.offset + field.size > size)
			continue;
		profring_put(text, " %.*s=", (int)strcspn(field.name, "[;"), field.name);
		put_format_field(text, &field, raw, size);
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
	if (site->entry->flags & PROFRING_EVENT_TRACEPOINT)
		return describe_tracepoint(text, site->entry->format,
					   payload - PROFRING_TRACEPOINT_OFFSET,
					   size + PROFRING_TRACEPOINT_OFFSET);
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

/* Text from a record must not start a line of its own in the log, or speak to the terminal. */
void profring_make_printable(char *text, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if ((u8)text[i] < ' ' || (u8)text[i] > '~')
			text[i] = '?';
}
