// SPDX-License-Identifier: GPL-2.0
/* Writes comparisons for PERF_EVENT_IOC_SET_FILTER. */
#include "decode/trace/filter-text.h"

static const char *const signs[] = {
	[PROFRING_OP_EQ] = "==", [PROFRING_OP_LT] = "<",   [PROFRING_OP_LE] = "<=",
	[PROFRING_OP_AND] = "&", [PROFRING_OP_GLOB] = "~",
};

void put_masked_comparison(struct buffer *out, const char *name, u64 mask, u64 value)
{
	buffer_printf(out, "(!(%s & %llu)", name, mask & ~value);
	for (u64 bits = mask & value; bits; bits &= bits - 1)
		buffer_printf(out, " && %s & %llu", name, bits & -bits);
	buffer_putc(out, ')');
}

/*
 * "At most @value", bit by bit from @top down: where the value has a 1, a 0 in the field decides
 * for it, and where the value has a 0, a 1 in the field decides against. A sign bit is the reverse.
 */
static void put_at_most(struct buffer *out, const struct field *field, u64 top, u64 value)
{
	size_t open = 0;

	for (u64 bit = top, bits; bit && ~value & (bit | (bit - 1)); bit = (bits & -bits) >> 1) {
		bool sign = field->is_signed && bit == top;

		for (bits = bit; !sign && bits & -bits & ~1ULL && !(value & (bits | bits >> 1));)
			bits |= bits >> 1;
		buffer_printf(out, "(%s(%s & %llu) %s ", sign ? "" : "!", field->name, bits,
			      value & bit ? "||" : "&&");
		open++;
	}
	buffer_printf(out, "!(%s & 0)", field->name);
	while (open--)
		buffer_putc(out, ')');
}

/* The kernel takes each argument of a system call for an unsigned word, whatever its high bits hold. */
static void put_argument_comparison(struct buffer *out, const struct field *field,
				    const struct profring_test *test)
{
	u64 top = 1ULL << (8 * field->size - 1), all = top | (top - 1);
	u64 in_order = (test->value ^ (field->is_signed ? top : 0)) & all;

	if (test->op == PROFRING_OP_EQ && all == U64_MAX)
		buffer_printf(out, "%s == %llu", field->name, test->value);
	else if (test->op == PROFRING_OP_EQ)
		put_masked_comparison(out, field->name, all, test->value);
	else if (test->op == PROFRING_OP_AND)
		buffer_printf(out, "%s & %llu", field->name, test->value & all);
	else if (test->op == PROFRING_OP_LT && !in_order)
		buffer_printf(out, "%s & 0", field->name);
	else
		put_at_most(out, field, top, in_order - (test->op == PROFRING_OP_LT));
}

/*
 * The kernel has short cuts for a pattern that begins with a digit, '!' or '*', which do not mean
 * what a glob does. These prefixes change no match, and make it use glob_match().
 */
static const char *glob_prefix(const char *pattern)
{
	if (*pattern == '*')
		return "*";
	return strchr("[?\\", *pattern) ? "" : "\\";
}

void put_kernel_comparison(struct buffer *out, const struct field *field,
			   const struct profring_test *test)
{
	char quote = strchr(test->text, '"') ? '\'' : '"';

	if (field->kind == FIELD_STRING)
		buffer_printf(out, "%s %s %c%s%s%c", field->name, signs[test->op], quote,
			      test->op == PROFRING_OP_GLOB ? glob_prefix(test->text) : "",
			      test->text, quote);
	else if (field->in_register)
		put_argument_comparison(out, field, test);
	else
		buffer_printf(out, field->is_signed ? "%s %s %lld" : "%s %s %llu", field->name,
			      signs[test->op], test->value);
}
