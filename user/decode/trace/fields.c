// SPDX-License-Identifier: GPL-2.0
/* Values out of a payload. */
#include "decode/trace/fields.h"

bool field_find(const struct field *field, const struct sample *sample, struct field_data *data)
{
	u32 offset = field->offset, size = field->size;

	if (!sample->raw || !field_is_present(field, sample))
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
	/*
	 * A name's value may be written as -1 for an unsigned field, or as 0xff for a signed one.
	 */
	unsigned int spare = 64 - 8 * field->item_size;

	vec_for_each(label, &field->labels) {
		if (label->value << spare == value << spare)
			return label->name;
	}
	return NULL;
}

#define HEX_ROW(high)                                                                         \
	high "0" high "1" high "2" high "3" high "4" high "5" high "6" high "7" high "8" high \
	     "9" high "a" high "b" high "c" high "d" high "e" high "f"

void bytes_text(const u8 *bytes, size_t size, struct buffer *out)
{
	static const char pairs[] = HEX_ROW("0") HEX_ROW("1") HEX_ROW("2") HEX_ROW("3") HEX_ROW("4")
		HEX_ROW("5") HEX_ROW("6") HEX_ROW("7") HEX_ROW("8") HEX_ROW("9") HEX_ROW("a")
			HEX_ROW("b") HEX_ROW("c") HEX_ROW("d") HEX_ROW("e") HEX_ROW("f");
	char *to;

	vec_reserve(out, 2 * size);
	to = out->items + out->len;
	out->len += 2 * size;
#pragma GCC unroll 4
	for (size_t i = 0; i < size; i++)
		memcpy(to + 2 * i, pairs + 2UL * bytes[i], 2);
}

static __always_inline void integer_text(const struct field *field, const u8 *bytes, bool is_signed,
					 struct buffer *out)
{
	u64 value = field_integer(field, bytes);
	const char *label = field->labels.len ? field_label(field, value) : NULL;

	if (label)
		return buffer_puts(out, label);
	vec_reserve(out, 1 + DECIMAL_ROOM);
	out->len = write_integer(out->items + out->len, value, is_signed) - out->items;
}

bool field_text(const struct field *field, const struct sample *sample, struct buffer *out)
{
	struct field_data data;

	if (!field_find(field, sample, &data))
		return false;
	switch (field->kind) {
	case FIELD_INTEGER:
	case FIELD_ENUM:
		integer_text(field, data.bytes, field_is_signed(field, sample), out);
		break;
	case FIELD_POINTER:
		buffer_puts(out, "0x");
		buffer_hex(out, field_integer(field, data.bytes));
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
			integer_text(field, data.bytes + at, field->is_signed, out);
		}
		buffer_putc(out, ']');
		break;
	}
	return true;
}

u64 field_number(const struct field *field, const struct sample *sample)
{
	struct field_data data;

	if (!field || field->kind > FIELD_ENUM || !field_find(field, sample, &data))
		return 0;
	return field_integer(field, data.bytes);
}
