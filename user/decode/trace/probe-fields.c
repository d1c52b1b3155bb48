// SPDX-License-Identifier: GPL-2.0
/* Reading the fields that say which values a probe's record lacks, and which call it is of. */
#include "decode/trace/probe-fields.h"

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static const struct field *integer_field(const struct event_format *format, const char *prefix)
{
	vec_for_each(field, &format->fields) {
		if (starts_with(field->name, prefix) && field->kind < FIELD_STRING)
			return field;
	}
	return NULL;
}

/* The byte of a record that has the sign of @field's PROBE_SIZE, or 0. */
static u32 find_sign(const struct event_format *format, const struct field *field)
{
	const struct field *size = probe_size_field(format, field);
	bool big_endian = format->swapped != (BYTE_ORDER == BIG_ENDIAN);

	return size && size->size ? size->offset + (big_endian ? 0 : size->size - 1) : 0;
}

void probe_fields_mark(struct event_format *format)
{
	const struct field *mask = integer_field(format, PROBE_ABSENT);
	u32 bit = 0;

	vec_for_each(field, &format->fields) {
		if (field->common || starts_with(field->name, "__probe_"))
			continue;
		field->common = starts_with(field->name, PROBE_PREFIX);
		if (field->either_sign)
			field->sign_offset = find_sign(format, field);
		if (!mask || field == mask || starts_with(field->name, PROBE_BYTES) ||
		    starts_with(field->name, PROBE_KEY) || bit >= 8 * mask->size)
			continue;
		field->absent_offset =
			mask->offset + (format->swapped ? mask->size - 1 - bit / 8 : bit / 8);
		field->absent_bit = 1U << bit++ % 8;
	}
}

u64 probe_absent_mask(const struct event_format *format, const struct field *field)
{
	const struct field *mask = integer_field(format, PROBE_ABSENT);

	return mask ? (u64)field->absent_bit << 8 * ((field->absent_offset - mask->offset) % 8) : 0;
}

bool probe_reads_memory(const struct event_format *format)
{
	return format_field(format, PROBE_END) || probe_lacks_strings(format);
}

bool probe_lacks_strings(const struct event_format *format)
{
	return integer_field(format, PROBE_KEY);
}

char *probe_size_name(const char *name)
{
	return xasprintf(PROBE_SIZE "%08x", (u32)hash_bytes(name, strlen(name)));
}

const struct field *probe_size_field(const struct event_format *format, const struct field *field)
{
	char *name = probe_size_name(field->name);
	const struct field *size = format_field(format, name);

	free(name);
	return size;
}

bool frame_fields_find(struct frame_fields *fields, const struct event_format *format)
{
	*fields = (struct frame_fields){};
	if (format)
		*fields = (struct frame_fields){ integer_field(format, PROBE_ENTRY_FRAME) ?:
							 integer_field(format, PROBE_EXIT_FRAME),
						 integer_field(format, PROBE_POPPED),
						 integer_field(format, PROBE_GOROUTINE),
						 integer_field(format, PROBE_STACK) };
	return fields->frame;
}

bool frame_fields_pair(const struct frame_fields *entry, const struct frame_fields *exit)
{
	return starts_with(entry->frame->name, PROBE_ENTRY_FRAME) &&
	       starts_with(exit->frame->name, PROBE_EXIT_FRAME) &&
	       !strcmp(strrchr(entry->frame->name, '_'), strrchr(exit->frame->name, '_'));
}

struct call_fields call_fields_of(const struct event_format *format)
{
	struct call_fields fields = {};

	if (frame_fields_find(&fields.frame, format)) {
		fields.function = format_field(format, PROBE_FUNCTION);
		fields.caller = format_field(format, PROBE_CALLER);
		fields.tail = format_field(format, PROBE_TAIL);
		fields.new_call = format_field(format, PROBE_NEW_CALL);
	}
	return fields;
}

u64 probe_number(const struct field *field, const struct sample *sample)
{
	struct field_data data;

	return field && field->kind < FIELD_STRING && field_find(field, sample, &data) ?
		       field_integer(field, data.bytes) :
		       0;
}

bool frame_fields_read(const struct frame_fields *fields, const struct sample *sample,
		       struct call_frame *frame)
{
	u64 pointer = probe_number(fields->frame, sample);

	frame->kernel = (s64)pointer < 0;
	frame->goroutine = probe_number(fields->goroutine, sample);
	frame->position = pointer - probe_number(fields->popped, sample) -
			  probe_number(fields->stack, sample);
	return pointer;
}
