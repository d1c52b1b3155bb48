// SPDX-License-Identifier: GPL-2.0
/* Values out of a payload. */
#include "decode/fields.h"

bool field_find(const struct field *field, const struct sample *sample, struct field_data *data)
{
	u32 offset = field->offset, size = field->size;

	if ((u64)offset + size > sample->raw_size || !sample->raw)
		return false;
	if (field->place == FIELD_TRAILING) {
		size = sample->raw_size - offset;
	} else if (field->place != FIELD_FIXED) {
		u32 location = payload_u32(sample->raw + offset, field->swapped);

		offset = (location & 0xffff) + (field->place == FIELD_REL_LOC ? offset + size : 0);
		size = location >> 16;
		if ((u64)offset + size > sample->raw_size)
			return false;
	}
	data->bytes = sample->raw + offset;
	data->size = field->kind == FIELD_STRING ? strnlen((const char *)data->bytes, size) : size;
	return true;
}

const char *field_label(const struct field *field, u64 value)
{
	/* A name's value may be written as -1 for an unsigned field, or as 0xff for a signed one. */
	unsigned int spare = 64 - 8 * field->item_size;

	vec_for_each(label, &field->labels) {
		if (label->value << spare == value << spare)
			return label->name;
	}
	return NULL;
}

static void hex_of_eight(const u8 *bytes, char *to)
{
	typedef signed char lanes __attribute__((vector_size(16)));
	typedef u64 words __attribute__((vector_size(16)));
	words in = { *(const unaligned_u64 *)bytes };
	lanes digits = __builtin_shufflevector((lanes)(in >> 4), (lanes)in, 0, 16, 1, 17, 2, 18, 3,
					       19, 4, 20, 5, 21, 6, 22, 7, 23) &
		       15;

	digits += '0' + ((digits > 9) & ('a' - '0' - 10));
	memcpy(to, &digits, sizeof(digits));
}

void bytes_text(const u8 *bytes, size_t size, struct buffer *out)
{
	char *to;

	vec_reserve(out, 2 * size);
	to = out->items + out->len;
	out->len += 2 * size;
	/* The last piece overlaps the one before it, rather than go byte by byte. */
	for (size_t at = 0; size >= 8 && at < size; at += 8) {
		at = min(at, size - 8);
		hex_of_eight(bytes + at, to + 2 * at);
	}
	for (size_t at = 0; size < 8 && at < size; at++) {
		*to++ = "0123456789abcdef"[bytes[at] >> 4];
		*to++ = "0123456789abcdef"[bytes[at] & 15];
	}
}

static void integer_text(const struct field *field, const u8 *bytes, struct buffer *out)
{
	u64 value = field_integer(field, bytes);
	const char *label = field_label(field, value);

	if (label) {
		buffer_puts(out, label);
	} else if (field->is_signed && (s64)value < 0) {
		buffer_putc(out, '-');
		buffer_decimal(out, -value);
	} else {
		buffer_decimal(out, value);
	}
}

bool field_text(const struct field *field, const struct sample *sample, struct buffer *out)
{
	struct field_data data;

	if (!field_find(field, sample, &data))
		return false;
	switch (field->kind) {
	case FIELD_INTEGER:
	case FIELD_ENUM:
		integer_text(field, data.bytes, out);
		break;
	case FIELD_POINTER:
		buffer_printf(out, "0x%llx", field_integer(field, data.bytes));
		break;
	case FIELD_BOOL:
		buffer_puts(out, field_integer(field, data.bytes) ? "true" : "false");
		break;
	case FIELD_STRING:
		buffer_add(out, data.bytes, data.size);
		break;
	case FIELD_BYTES:
		bytes_text(data.bytes, data.size, out);
		break;
	case FIELD_ARRAY:
		buffer_putc(out, '[');
		for (u32 at = 0; at + field->item_size <= data.size; at += field->item_size) {
			if (at)
				buffer_putc(out, ',');
			integer_text(field, data.bytes + at, out);
		}
		buffer_putc(out, ']');
		break;
	}
	return true;
}
