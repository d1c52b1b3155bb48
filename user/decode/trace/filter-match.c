// SPDX-License-Identifier: GPL-2.0
/* Runs a compiled filter on a sample, as module/filter.c does. */
#include <fnmatch.h>

#include "decode/trace/filter.h"

static bool text_matches(const struct profring_test *test, const char *text, size_t len)
{
	char *copy;
	bool passes;

	if (test->op == PROFRING_OP_EQ)
		return len == strlen(test->text) && !memcmp(text, test->text, len);
	copy = xstrndup(text, len);
	passes = !fnmatch(test->text, copy, 0);
	free(copy);
	return passes;
}

static bool text_passes(const struct profring_test *test, const struct sample *sample, bool swapped)
{
	const struct field field = {
		.kind = FIELD_STRING,
		.place = test->operand == PROFRING_OPERAND_CHARS  ? FIELD_FIXED :
			 test->operand == PROFRING_OPERAND_STRING ? FIELD_DATA_LOC :
								    FIELD_REL_LOC,
		.offset = test->offset,
		.size = test->size,
		.swapped = swapped,
	};
	struct field_data data;

	return field_find(&field, sample, &data) &&
	       text_matches(test, (const char *)data.bytes, data.size);
}

/* A function's name alone stands for every address in the function. */
static bool words_pass(const struct profring_test *test, const struct field *field,
		       const struct sample *sample, const struct address_names *names)
{
	struct buffer words = {};
	bool passes = field_words(field, sample, names, &words);
	const char *offset = strstr(buffer_text(&words), "+0x");

	passes = passes && (text_matches(test, words.items, words.len) ||
			    (offset && text_matches(test, words.items, offset - words.items)));
	vec_free(&words);
	return passes;
}

static bool number_passes(const struct profring_test *test, const u8 *raw, bool swapped)
{
	const struct field field = { .item_size = test->size,
				     .is_signed = test->operand == PROFRING_OPERAND_SIGNED,
				     .swapped = swapped };
	u64 value = field_integer(&field, raw + test->offset);
	int order = field.is_signed ? compare((s64)value, (s64)test->value) :
				      compare(value, test->value);

	switch (test->op) {
	case PROFRING_OP_EQ:
		return !order;
	case PROFRING_OP_LT:
		return order < 0;
	case PROFRING_OP_LE:
		return order <= 0;
	default:
		return value & test->value;
	}
}

bool field_filter_matches(const struct field_filter *filter, const struct sample *sample,
			  const struct address_names *names)
{
	u16 at = filter->tests.len ? 0 : PROFRING_FILTER_ACCEPT;

	while (at < PROFRING_FILTER_REJECT) {
		const struct profring_test *test = &filter->tests.items[at];
		bool passes = (size_t)test->offset + test->size <= sample->raw_size;

		if (passes && test->operand == OPERAND_WORDS)
			passes = words_pass(test, &filter->format->fields.items[test->value],
					    sample, names);
		else if (passes && test->operand >= PROFRING_OPERAND_CHARS)
			passes = text_passes(test, sample, filter->swapped);
		else if (passes)
			passes = number_passes(test, sample->raw, filter->swapped);
		at = passes ? test->on_true : test->on_false;
	}
	return at == PROFRING_FILTER_ACCEPT;
}
