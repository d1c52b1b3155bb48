/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An event's "print fmt": a printf format, and C expressions of the fields as its arguments.
 * The text comes from a file, and is not trusted.
 */
#ifndef PROFRING_DECODE_TRACE_PRINT_FORMAT_H
#define PROFRING_DECODE_TRACE_PRINT_FORMAT_H

#include "decode/trace/fields.h"

enum expr_op {
	/* A binary operator's code is its one or two characters: OPERATOR('<', '<'). */
	EXPR_NUMBER = 1 << 16,
	EXPR_STRING,
	/* An identifier that the kernel left unexpanded, which has no value here. */
	EXPR_UNKNOWN,
	EXPR_FIELD,
	EXPR_LENGTH,
	EXPR_INDEX,
	/* To an integer of @value bytes. */
	EXPR_CAST,
	/* The low @value bytes in reverse. */
	EXPR_SWAP,
	EXPR_CHOICE,
	/* Their labels are a list in @b of EXPR_LABEL, each with the next in its @b. */
	EXPR_SYMBOLIC,
	EXPR_FLAGS,
	EXPR_LABEL,
	/* @b bytes of @a with @text between them, and @b items of @c bytes each. */
	EXPR_HEX,
	EXPR_ARRAY,
	/* @value is 1 for a mask of CPUs. */
	EXPR_BITMASK,
};

#define OPERATOR(first, second) ((first) | (second) << 8)

struct expr {
	u32 op;
	bool is_signed;
	/* It reads more fields than @field. */
	bool several;
	u64 value;
	const char *text;
	/* A field that it reads, or NULL if it is constant. */
	const struct field *field;
	const struct expr *a, *b, *c;
};

/* A conversion, after the text that leads up to it. The last piece is text alone. */
struct print_piece {
	/* For copy_words(). */
	const char *before;
	size_t before_len;
	struct conversion spec;
	/* NULL where the conversion has no such argument, or one that could not be parsed. */
	const struct expr *width, *precision, *argument;
};

/* Fills in @format->pieces, and each field's labels and pieces. */
void print_format_parse(struct event_format *format, const char *text);

/* The value of an expression, which needs a @sample unless it is constant. False if it has none. */
bool expr_number(const struct expr *expr, const struct sample *sample, u64 *value);

/* @expr less the casts around it. */
const struct expr *expr_uncast(const struct expr *expr);

#endif
