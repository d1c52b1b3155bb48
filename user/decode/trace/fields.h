/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The fields of tracepoints and of producers' typed events. Formats never change once they are
 * made, so any number of threads may read them. No format and no payload, however malformed,
 * leads a call outside the sample's raw data.
 */
#ifndef PROFRING_DECODE_TRACE_FIELDS_H
#define PROFRING_DECODE_TRACE_FIELDS_H

#include <byteswap.h>

#include "decode/trace/conversion.h"
#include "decode/perf/sample.h"
#include "decode/trace/syscalls.h"

enum field_kind {
	FIELD_INTEGER,
	/* An integer that is best read in hexadecimal. */
	FIELD_POINTER,
	FIELD_BOOL,
	/* An integer with field_label(). */
	FIELD_ENUM,
	FIELD_STRING,
	/* A dynamic array of bytes, or something that has no other kind, such as a struct. */
	FIELD_BYTES,
	/* Of integers, each @item_size bytes long. */
	FIELD_ARRAY,
};

enum field_place {
	/* @size bytes at @offset. */
	FIELD_FIXED,
	/* From @offset to the payload's end. */
	FIELD_TRAILING,
	/* At @offset, 32 bits: the length above the offset, from the payload's start... */
	FIELD_DATA_LOC,
	/* ...or from the end of those bits. */
	FIELD_REL_LOC,
};

struct field_label {
	u64 value;
	const char *name;
};

struct field {
	/* An identifier. It can be read up to the next multiple of 8 bytes. */
	const char *name;
	u32 name_len;
	enum field_kind kind;
	enum field_place place;
	u32 offset, size;
	/* 1, 2, 4 or 8. */
	u8 item_size;
	bool is_signed;
	/* A probe's sites differ on that, so field_is_signed() has to ask each record. */
	bool either_sign;
	/* No view shows it: one of the common_* fields, or one of decode/trace/probe-fields.h. */
	bool common;
	/* The payload is in the other byte order. */
	bool swapped;
	/* An argument of a system call, of which the kernel stores and prints the whole register. */
	bool in_register;
	/* The format prints this many of the integer's low bytes in reverse, as ntohs() does; or 0. */
	u8 reversed;
	VEC(struct field_label) labels;
	/* What field_words() goes by: the field's part of the print format, or system calls. */
	const struct event_format *format;
	const struct print_piece *pieces;
	size_t nr_pieces;
	const struct syscall_table *syscalls;
	/* In a copy that describes a payload within a larger one: where that payload starts. */
	u32 shift;
	/* A probe's record lacks the field if the byte at @absent_offset has @absent_bit, which may be 0. */
	u32 absent_offset;
	u8 absent_bit;
	/* With @either_sign: the top bit of the byte at this offset says that the record's value is signed. */
	u32 sign_offset;
};

struct event_format {
	/* "system:event". */
	const char *name;
	/* The attr's config. */
	u64 id;
	/* Equal for two formats that have the same fields and the same print format. */
	u64 digest;
	VEC(struct field) fields;
	/* The print format; empty if it is malformed. */
	VEC(struct print_piece) pieces;
	/* The print format is sound, and each of its conversions has an argument. */
	bool printable;
	/* The set that it belongs to, or NULL. */
	const struct formats *formats;
	bool swapped;
	u8 long_size;
	struct arena arena;
};

/* From the text of one of tracefs's format files; NULL if that is malformed. */
struct event_format *format_parse(const char *system, const char *text, size_t len, bool swapped,
				  unsigned int long_size);
void format_free(struct event_format *format);

/* Whether a format needs no more than the name @type, such as "pid_t", to know its size. */
bool format_knows_type(const char *type);

/* Gives the names of @arch's system calls to the fields that hold their numbers. */
void format_name_syscalls(struct event_format *format, const char *arch);

/* The field of that name, or failing that of that name in another letter case, or NULL. */
const struct field *format_field(const struct event_format *format, const char *name);

struct formats;

/* The formats in the tracing data that @recording has now, which also name its nameless events. */
struct formats *formats_new(const struct recording *recording, struct warnings *warnings);
/* Takes what the tracing data has gained since. A format that has not changed stays where it is. */
void formats_update(struct formats *formats, const struct recording *recording,
		    struct warnings *warnings);
void formats_free(struct formats *formats);

/* NULL for an event that is no tracepoint, or whose format is missing or malformed. */
const struct event_format *formats_find(const struct formats *formats, const struct event *event);

/* The formats in no order, and NULL after the last. @formats may be NULL. */
const struct event_format *formats_at(const struct formats *formats, u32 index);

/* The kernel's constant string at @address, or NULL. @formats may be NULL. */
const char *formats_string(const struct formats *formats, u64 address);

/* Takes the next string of the text of printk_formats, which it cuts up. NULL at the end. */
const char *constant_string_next(char **lines, u64 *address);

/* A field's bytes within a payload. A string's end before its NUL. */
struct field_data {
	const u8 *bytes;
	u32 size;
};

/*
 * Copies a short text of a format's arena, whose blocks are whole words. @to has a word to spare.
 * Returns the end of the copy.
 */
static inline char *copy_words(char *to, const char *text, size_t len)
{
	for (size_t at = 0; at < len; at += sizeof(u64))
		*(unaligned_u64 *)(to + at) = *(const unaligned_u64 *)(text + at);
	return to + len;
}

/* Whether @sample has the bytes at @field->offset, and they are a value. */
static inline bool field_is_present(const struct field *field, const struct sample *sample)
{
	u32 mask = field->absent_offset + field->shift;

	return (u64)field->offset + field->size <= sample->raw_size &&
	       (likely(!field->absent_bit) ||
		(mask < sample->raw_size && !(sample->raw[mask] & field->absent_bit)));
}

static inline bool field_is_signed(const struct field *field, const struct sample *sample)
{
	u32 at = field->sign_offset + field->shift;

	if (likely(!field->either_sign))
		return field->is_signed;
	return at < sample->raw_size && sample->raw[at] & 0x80;
}

/* False if the payload is too short to hold the field, or lacks it. */
bool field_find(const struct field *field, const struct sample *sample, struct field_data *data);

static inline u32 payload_u32(const u8 *bytes, bool swapped)
{
	u32 value = *(const unaligned_u32 *)bytes;

	return swapped ? bswap_32(value) : value;
}

/* The integer at @bytes, which is @field->item_size long, sign-extended if the field is signed. */
static inline u64 field_integer(const struct field *field, const u8 *bytes)
{
	unsigned int spare = 64 - 8 * field->item_size;
	u64 value;
	u16 half;

	switch (field->item_size) {
	case 1:
		value = *bytes;
		break;
	case 2:
		memcpy(&half, bytes, sizeof(half));
		value = field->swapped ? bswap_16(half) : half;
		break;
	case 4:
		value = payload_u32(bytes, field->swapped);
		break;
	default:
		value = *(const unaligned_u64 *)bytes;
		return field->swapped ? bswap_64(value) : value;
	}
	return field->is_signed ? (u64)((s64)(value << spare) >> spare) : value;
}

/* @size is from 1 to 8. */
static inline u64 reverse_bytes(u64 value, unsigned int size)
{
	return bswap_64(value) >> (64 - 8 * size);
}

/* The number that is shown for the integer @stored of @field. */
static inline u64 field_shown_number(const struct field *field, u64 stored)
{
	return field->reversed ? reverse_bytes(stored, field->reversed) : stored;
}

/* The value of an integer, a bool or an enum; 0 if @field is NULL, absent or of another kind. */
u64 field_number(const struct field *field, const struct sample *sample);

/* The name of an enum's @value, or NULL. */
const char *field_label(const struct field *field, u64 value);

/**
 * field_text() - append a field's value: -5, 0xffff8880, true, NAME, text, 0a0b or [1,2]
 *
 * Strings and names are bytes from the recording, still to be escaped.
 *
 * Return: false, with nothing appended, if the payload is too short to hold the field.
 */
bool field_text(const struct field *field, const struct sample *sample, struct buffer *out);

/**
 * field_words() - append a value as the event's own format shows it: WRITE, 254,0, a function
 * @names: for kernel addresses; may be NULL
 *
 * Return: false, with nothing appended, if that would say no more than field_text().
 */
bool field_words(const struct field *field, const struct sample *sample,
		 const struct address_names *names, struct buffer *out);

static inline bool field_may_have_words(const struct field *field)
{
	return field->nr_pieces || field->syscalls || field->reversed;
}

/* A value for people: field_words(), else field_text(). */
static inline bool field_show(const struct field *field, const struct sample *sample,
			      const struct address_names *names, struct buffer *out)
{
	return (field_may_have_words(field) && field_words(field, sample, names, out)) ||
	       field_text(field, sample, out);
}

/* Appends the event's line, as the kernel would print it. False if the format or payload is unfit. */
bool format_print(const struct event_format *format, const struct sample *sample,
		  const struct address_names *names, struct buffer *out);

/* Appends two hexadecimal digits for each byte. */
void bytes_text(const u8 *bytes, size_t size, struct buffer *out);

#endif
