// SPDX-License-Identifier: GPL-2.0
/* Runs a compiled filter on a sample, as module/filter.c does. */
#include <fnmatch.h>
#include <locale.h>

#include "base/parse.h"
#include "base/search.h"
#include "base/sketch.h"
#include "decode/trace/filter.h"

/* The kernel's globs go by bytes, whatever locale a tool or a program has set. */
bool filter_glob_matches(const char *pattern, const char *text)
{
	locale_t bytes = newlocale(LC_ALL_MASK, "C", NULL), before = uselocale(bytes);
	bool matches = !fnmatch(pattern, text, 0);

	uselocale(before);
	freelocale(bytes);
	return matches;
}

static bool text_matches(const struct profring_test *test, const char *text, size_t len)
{
	char *copy;
	bool passes;

	if (test->op == PROFRING_OP_EQ)
		return len == strlen(test->text) && !memcmp(text, test->text, len);
	copy = xstrndup(text, len);
	passes = filter_glob_matches(test->text, copy);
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
	bool passes = field->kind >= FIELD_STRING ? field_show(field, sample, names, &words) :
						    field_words(field, sample, names, &words);
	const char *offset = strstr(buffer_text(&words), "+0x");

	passes = passes && (text_matches(test, words.items, words.len) ||
			    (offset && text_matches(test, words.items, offset - words.items)));
	vec_free(&words);
	return passes;
}

static bool cpus_pass(const struct profring_test *test, const struct field *field,
		      const struct sample *sample)
{
	bool shared = false, differ = false;
	struct cpu_mask listed = {};
	struct field_data data;
	struct error err;
	u32 bits = 8 * field->item_size;

	if (!field_find(field, sample, &data) || parse_cpus("", test->text, &listed, &err))
		return false;
	for (u32 cpu = 0; cpu < MAX_CPUS; cpu += bits) {
		u64 wanted = listed.bits[cpu / 64] >> cpu % 64 & U64_MAX >> (64 - bits), word = 0;

		if ((cpu + bits) / 8 <= data.size)
			word = field_integer(field, data.bytes + cpu / 8) & U64_MAX >> (64 - bits);
		shared |= word & wanted;
		differ |= word != wanted;
	}
	return test->op == PROFRING_OP_AND ? shared : !differ;
}

static bool order_passes(const struct profring_test *test, u64 value, int order)
{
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

static bool number_passes(const struct profring_test *test, u64 value)
{
	return order_passes(test, value,
			    test->operand == PROFRING_OPERAND_SIGNED ?
				    compare((s64)value, (s64)test->value) :
				    compare(value, test->value));
}

static bool either_sign_passes(const struct profring_test *test, const struct field *field,
			       const struct sample *sample)
{
	u64 value = field_number(field, sample);

	return field_is_present(field, sample) &&
	       order_passes(test, value,
			    compare(widen_value(value, field_is_signed(field, sample)),
				    widen_value(test->value, *test->text)));
}

static bool ranges_pass(const struct field_filter *filter, const struct profring_test *test,
			u64 address)
{
	const struct address_range *ranges = filter->ranges.items + (test->value >> 32);
	size_t below = count_leading(i, (u32)test->value, ranges[i].start <= address);

	return below && address < ranges[below - 1].end;
}

static bool passes(const struct field_filter *filter, const struct profring_test *test,
		   const struct sample *sample, const struct address_names *names)
{
	const struct field number = { .item_size = test->size,
				      .is_signed = test->operand == PROFRING_OPERAND_SIGNED,
				      .swapped = filter->swapped !=
						 (test->operand == OPERAND_REVERSED) };

	switch (test->operand) {
	case PROFRING_OPERAND_UNSIGNED:
	case PROFRING_OPERAND_SIGNED:
	case OPERAND_REVERSED:
		return (size_t)test->offset + test->size <= sample->raw_size &&
		       number_passes(test, field_integer(&number, sample->raw + test->offset));
	case OPERAND_RANGES:
		return (size_t)test->offset + test->size <= sample->raw_size &&
		       ranges_pass(filter, test,
				   field_integer(&number, sample->raw + test->offset));
	case PROFRING_OPERAND_CPU:
		return sample->cpu != NO_ID && number_passes(test, sample->cpu);
	case OPERAND_COMPAT:
		return number_passes(test, sample->user_abi == PERF_SAMPLE_REGS_ABI_32);
	case OPERAND_EITHER_SIGN:
		return either_sign_passes(test, &filter->format->fields.items[test->offset],
					  sample);
	case OPERAND_WORDS:
		return words_pass(test, &filter->format->fields.items[test->value], sample, names);
	case OPERAND_CPUS:
		return cpus_pass(test, &filter->format->fields.items[test->value], sample);
	default:
		return text_passes(test, sample, filter->swapped);
	}
}

/* Every jump leads forward, so one pass takes both ways from each test of a name that is unknown. */
static bool may_match(const struct field_filter *filter, const struct sample *sample,
		      const struct address_names *names)
{
	bool reached[PROFRING_MAX_TESTS] = { true };

	for (size_t i = 0; i < filter->tests.len; i++) {
		const struct profring_test *test = &filter->tests.items[i];
		u16 ways[] = { test->on_true, test->on_false };

		if (reached[i] && test->operand != PROFRING_OPERAND_COMM)
			ways[0] = ways[1] = ways[!passes(filter, test, sample, names)];
		for (size_t way = 0; reached[i] && way < ARRAY_SIZE(ways); way++) {
			if (ways[way] == PROFRING_FILTER_ACCEPT)
				return true;
			if (ways[way] != PROFRING_FILTER_REJECT)
				reached[ways[way]] = true;
		}
	}
	return false;
}

bool field_filter_matches(const struct field_filter *filter, const struct sample *sample,
			  const struct address_names *names, const char *comm)
{
	u16 at = filter->tests.len ? 0 : PROFRING_FILTER_ACCEPT;

	while (at < PROFRING_FILTER_REJECT) {
		const struct profring_test *test = &filter->tests.items[at];
		bool of_comm = test->operand == PROFRING_OPERAND_COMM;

		if (of_comm && !comm)
			return may_match(filter, sample, names);
		at = (of_comm ? text_matches(test, comm, strlen(comm)) :
				passes(filter, test, sample, names)) ?
			     test->on_true :
			     test->on_false;
	}
	return at == PROFRING_FILTER_ACCEPT;
}
