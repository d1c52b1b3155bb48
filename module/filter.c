// SPDX-License-Identifier: GPL-2.0
/* Filters on raw data: comparisons that only jump forward, and so always end. */
#include <linux/bitops.h>
#include <linux/err.h>
#include <linux/glob.h>
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "filter.h"

#define TEXT_SIZE sizeof_field(struct profring_test, text)

static bool valid_jump(u16 to, u32 from, u32 count)
{
	return to >= PROFRING_FILTER_REJECT || (to > from && to < count);
}

static bool valid_comparison(const struct profring_test *test)
{
	bool on_text = test->op == PROFRING_OP_EQ || test->op == PROFRING_OP_GLOB;

	if (memchr_inv(test->reserved, 0, sizeof(test->reserved)) ||
	    !memchr(test->text, 0, TEXT_SIZE))
		return false;
	switch (test->operand) {
	case PROFRING_OPERAND_UNSIGNED:
	case PROFRING_OPERAND_SIGNED:
		return is_power_of_2(test->size) && test->size <= sizeof(u64) &&
		       test->op <= PROFRING_OP_AND;
	case PROFRING_OPERAND_CHARS:
		return on_text;
	case PROFRING_OPERAND_STRING:
		return on_text && test->size == sizeof(u32);
	}
	return false;
}

/* Returns a checked copy, to be freed with kvfree(). */
struct profring_filter *profring_filter_from_user(const void __user *from, u32 count)
{
	struct profring_filter *filter;
	struct profring_test *tests;
	int err = 0;

	if (count > PROFRING_MAX_TESTS)
		return ERR_PTR(-EINVAL);
	filter = kvmalloc(struct_size(filter, tests, count), GFP_KERNEL_ACCOUNT);
	if (!filter)
		return ERR_PTR(-ENOMEM);
	tests = filter->tests;
	if (copy_from_user(tests, from, count * sizeof(*tests)))
		err = -EFAULT;
	for (u32 i = 0; i < count && !err; i++)
		if (!valid_comparison(&tests[i]) || !valid_jump(tests[i].on_true, i, count) ||
		    !valid_jump(tests[i].on_false, i, count))
			err = -EINVAL;
	if (!err)
		return filter;
	kvfree(filter);
	return ERR_PTR(err);
}

static bool test_number(const struct profring_test *test, const void *field)
{
	u64 value = 0;
	bool less;

	memcpy(&value, field, min_t(size_t, test->size, sizeof(value)));
	if (test->operand == PROFRING_OPERAND_SIGNED) {
		value = sign_extend64(value, test->size * BITS_PER_BYTE - 1);
		less = (s64)value < (s64)test->value;
	} else {
		less = value < test->value;
	}
	switch (test->op) {
	case PROFRING_OP_EQ:
		return value == test->value;
	case PROFRING_OP_LT:
		return less;
	case PROFRING_OP_LE:
		return less || value == test->value;
	default:
		return value & test->value;
	}
}

static bool test_text(const struct profring_test *test, const char *text, size_t size)
{
	size_t length = strnlen(text, size);
	char copy[TEXT_SIZE];

	if (test->op == PROFRING_OP_EQ)
		return length == strlen(test->text) && !memcmp(text, test->text, length);
	if (length < size)
		return glob_match(test->text, text);
	/* A full array has no NUL. */
	length = min(length, sizeof(copy) - 1);
	memcpy(copy, text, length);
	copy[length] = '\0';
	return glob_match(test->text, copy);
}

static bool passes(const struct profring_test *test, const void *raw, size_t size)
{
	u32 loc;

	if (test->offset + test->size > size)
		return false;
	switch (test->operand) {
	case PROFRING_OPERAND_CHARS:
		return test_text(test, raw + test->offset, test->size);
	case PROFRING_OPERAND_STRING:
		memcpy(&loc, raw + test->offset, sizeof(loc));
		return (u16)loc + (loc >> 16) <= size && test_text(test, raw + (u16)loc, loc >> 16);
	default:
		return test_number(test, raw + test->offset);
	}
}

bool profring_filter_accepts(const struct profring_test *tests, const void *raw, size_t size)
{
	u16 next = 0;

	while (next < PROFRING_FILTER_REJECT)
		next = passes(&tests[next], raw, size) ? tests[next].on_true : tests[next].on_false;
	return next == PROFRING_FILTER_ACCEPT;
}
