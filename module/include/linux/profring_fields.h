/* SPDX-License-Identifier: GPL-2.0 */
/* The kinds of field that a typed event can have.  Include <linux/profring.h>, not this. */
#ifndef _LINUX_PROFRING_FIELDS_H
#define _LINUX_PROFRING_FIELDS_H

#include <linux/kernel.h>
#include <linux/overflow.h>
#include <linux/profring_abi.h>
#include <linux/string.h>
#include <linux/types.h>

enum profring_kind {
	PROFRING_KIND_INT,
	PROFRING_KIND_HEX,
	PROFRING_KIND_BOOL,
	PROFRING_KIND_ENUM,
	PROFRING_KIND_ARRAY,
	PROFRING_KIND_CHARS,
	PROFRING_KIND_STRING,
	PROFRING_KIND_BYTES,
};

struct profring_label {
	s64 value;
	const char *name;
};

/* Fields lie in order, each aligned to its @size.  Both tables end with a NULL name. */
struct profring_field {
	const char *name;
	enum profring_kind kind;
	u8 size; /* of one element */
	bool is_signed;
	u32 count;
	const struct profring_label *labels;
};

/* A typed event's raw data starts as a tracepoint's does, padded so that the fields are aligned. */
struct profring_common {
	u32 type; /* common_type, then common_flags, then common_preempt_count */
	s32 pid;
	u32 padding;
};

/*
 * Each macro below gives one fragment for each of seven places in __PROFRING_DECLARE(): the
 * structure, the emit function's parameters, their names, the table of fields, the count of fields
 * whose size varies, the declarations that find the record's size, and the statements that fill it.
 */

/* clang-format off */

/**
 * PROFRING_INT - an integer field
 * @type: any integer type of up to 64 bits
 * @field: its name
 */
#define PROFRING_INT(type, field) __PROFRING_SCALAR(type, field, PROFRING_KIND_INT, NULL)

/**
 * PROFRING_HEX - an integer field that is printed in hexadecimal
 * @type: any integer type of up to 64 bits
 * @field: its name
 */
#define PROFRING_HEX(type, field) __PROFRING_SCALAR(type, field, PROFRING_KIND_HEX, NULL)

/**
 * PROFRING_BOOL - a bool field
 * @field: its name
 */
#define PROFRING_BOOL(field) __PROFRING_SCALAR(bool, field, PROFRING_KIND_BOOL, NULL)

/**
 * PROFRING_ENUM - an integer field whose values have names
 * @type: an enum or integer type
 * @field: its name
 * @...: { VALUE, "name" } for each value that has one
 */
#define PROFRING_ENUM(type, field, ...)								\
	__PROFRING_SCALAR(type, field, PROFRING_KIND_ENUM,					\
			  ((const struct profring_label[]) { __VA_ARGS__, {} }))

/**
 * PROFRING_ARRAY - a fixed array of integers, emitted from a pointer
 * @type: of an element; an array of char is text
 * @field: its name
 * @n: the number of elements
 */
#define PROFRING_ARRAY(type, field, n)								\
	__PROFRING_FIELD(type field[n], (const type __arg_##field[static n]), (__arg_##field),	\
			 ({ #field, __profring_array_kind(type), sizeof(type),			\
			    is_signed_type(type), n }), 0, (),					\
			 memcpy(__fields->field, __arg_##field, sizeof(__fields->field)))

/**
 * PROFRING_STRING - a string of any length, emitted from a pointer; NULL gives "(null)"
 * @field: its name
 */
#define PROFRING_STRING(field)									\
	__PROFRING_DYNAMIC(field, PROFRING_KIND_STRING, (const char *__arg_##field),		\
			   (__arg_##field), __profring_string_size(&__arg_##field),		\
			   __profring_put_string)

/**
 * PROFRING_BYTES - any number of bytes, emitted from two arguments: a pointer and a length
 * @field: its name
 */
#define PROFRING_BYTES(field)									\
	__PROFRING_DYNAMIC(field, PROFRING_KIND_BYTES,						\
			   (const void *__arg_##field, size_t __len_##field),			\
			   (__arg_##field, __len_##field), __len_##field, __profring_put_bytes)

#define __PROFRING_SCALAR(type, field, kind, labels)						\
	__PROFRING_FIELD(type field, (type __arg_##field), (__arg_##field),			\
			 ({ #field, kind, sizeof(type), is_signed_type(type), 1, labels }),	\
			 0, (), __fields->field = __arg_##field)

#define __PROFRING_DYNAMIC(field, kind, parameters, names, length, put)				\
	__PROFRING_FIELD(u32 field, parameters, names,						\
			 ({ #field, kind, sizeof(u32), false, 1 }), 1,				\
			 (u32 __loc_##field = __profring_locate(&__size, length);),		\
			 __fields->field = put(__fields, __loc_##field, __arg_##field))

#define __PROFRING_FIELD(member, parameters, names, description, varies, measure, fill)		\
	((member;), (, __profring_unwrap parameters), (, __profring_unwrap names),		\
	 (__profring_unwrap description,							\
	 ), (+(varies)), measure, (fill;))
#define __PROFRING_NONE ((), (), (), (), (), (), ())

/* Each takes one of the seven fragments out of its parentheses, by rotating it to the front. */
#define __profring_unwrap(...) __VA_ARGS__
#define __profring_member(first, ...) __profring_unwrap(__profring_unwrap first)
#define __profring_parameters(first, ...) __profring_member(__VA_ARGS__, first)
#define __profring_names(first, ...) __profring_parameters(__VA_ARGS__, first)
#define __profring_description(first, ...) __profring_names(__VA_ARGS__, first)
#define __profring_varies(first, ...) __profring_description(__VA_ARGS__, first)
#define __profring_measure(first, ...) __profring_varies(__VA_ARGS__, first)
#define __profring_fill(first, ...) __profring_measure(__VA_ARGS__, first)

/* Applies one of those to each field, after padding the list with fields that give nothing. */
#define __profring_each(place, ...) __profring_pad(__PROFRING_NONE, place, __VA_ARGS__)
#define __profring_pad(_, ...)									\
	__profring_apply(__VA_ARGS__, _, _, _, _, _, _, _, _, _, _, _, _, _, _, _, _, _, _, _,	\
			 _, _, _, _, _, _)
#define __profring_apply(_, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v,	\
			 w, x, y, ...)								\
	__profring_unwrap(_ a _ b _ c _ d _ e _ f _ g _ h _ i _ j _ k _ l _ m _ n _ o _ p _ q	\
			  _ r _ s _ t _ u _ v _ w _ x _ y)

/* clang-format on */

#define __profring_array_kind(type) \
	(__same_type(type, char) ? PROFRING_KIND_CHARS : PROFRING_KIND_ARRAY)

/*
 * Adds @length bytes to *@size, the fields' size so far, and returns their __data_loc word.  What
 * is too long for the word is too long for a record, so the word is then never used.
 */
static __always_inline u32 __profring_locate(size_t *size, size_t length)
{
	size_t offset = sizeof(struct profring_common) + *size;

	*size += min_t(size_t, length, PROFRING_MAX_PAYLOAD);
	return length << 16 | offset;
}

static __always_inline size_t __profring_string_size(const char **string)
{
	if (!*string)
		*string = "(null)";
	return strlen(*string) + 1;
}

static __always_inline char *__profring_located(void *fields, u32 loc)
{
	return fields - sizeof(struct profring_common) + (u16)loc;
}

static __always_inline u32 __profring_put_bytes(void *fields, u32 loc, const void *bytes)
{
	memcpy(__profring_located(fields, loc), bytes, loc >> 16);
	return loc;
}

/* The string may have changed since it was measured, so its NUL is not taken from it. */
static __always_inline u32 __profring_put_string(void *fields, u32 loc, const char *string)
{
	char *to = __profring_located(fields, loc);
	size_t length = (loc >> 16) - 1;

	memcpy(to, string, length);
	to[length] = '\0';
	return loc;
}

#endif /* _LINUX_PROFRING_FIELDS_H */
