// SPDX-License-Identifier: GPL-2.0
/*
 * Each rule of the grammar appends tests that end in ACCEPT or REJECT. && then redirects the
 * ACCEPTs, and || the REJECTs, to the tests that follow, so every jump leads forward.
 */
#include "decode/trace/filter.h"

#include <ctype.h>
#include <fnmatch.h>
#include <strings.h>

#define ACCEPT PROFRING_FILTER_ACCEPT
#define REJECT PROFRING_FILTER_REJECT
#define BLANKS " \t\r\n"
#define MAX_DEPTH 64

struct parser {
	const char *at;
	const struct event_format *format;
	struct field_filter *filter;
	unsigned int depth;
	/* The filter names a field that the event lacks. */
	bool missing;
	struct error *err;
};

struct comparison {
	const char *sign;
	enum profring_op op;
	bool negated, numbers, text;
};

/* Longer signs come before their prefixes. */
static const struct comparison comparisons[] = {
	{ "==", PROFRING_OP_EQ, false, true, true },  { "!=", PROFRING_OP_EQ, true, true, true },
	{ "<=", PROFRING_OP_LE, false, true, false }, { ">=", PROFRING_OP_LT, true, true, false },
	{ "<", PROFRING_OP_LT, false, true, false },  { ">", PROFRING_OP_LE, true, true, false },
	{ "&", PROFRING_OP_AND, false, true, false }, { "~", PROFRING_OP_GLOB, false, false, true },
};

static int expected(struct parser *parser, const char *what)
{
	if (!*parser->at)
		return error_set(parser->err, EUSAGE, "--filter: expected %s at the end", what);
	return error_set(parser->err, EUSAGE, "--filter: expected %s at '%.40s'", what, parser->at);
}

static bool take(struct parser *parser, const char *token)
{
	parser->at += strspn(parser->at, BLANKS);
	if (strncmp(parser->at, token, strlen(token)) != 0)
		return false;
	parser->at += strlen(token);
	return true;
}

static int no_such_field(struct parser *parser, const char *name)
{
	struct buffer known = {};

	vec_for_each(field, &parser->format->fields) {
		if (!field->common)
			buffer_printf(&known, "%s%s", known.len ? ", " : "", field->name);
	}
	error_format(parser->err, EUSAGE, "--filter: %s has no field '%s'; it has %s",
		     parser->format->name, name, buffer_text(&known));
	vec_free(&known);
	parser->missing = true;
	return -EUSAGE;
}

static size_t name_length(const char *at)
{
	size_t len = 0;

	while (isalnum((u8)at[len]) || at[len] == '_')
		len++;
	return len;
}

static const struct field *parse_field(struct parser *parser)
{
	size_t len = name_length(parser->at);
	const struct field *field;
	char *name;

	if (!len) {
		expected(parser, "a field's name");
		return NULL;
	}
	name = xstrndup(parser->at, len);
	parser->at += len;
	field = format_field(parser->format, name);
	if (!field)
		no_such_field(parser, name);
	free(name);
	return field;
}

static int set_operand(struct parser *parser, const struct field *field, struct profring_test *test)
{
	test->offset = field->offset;
	test->size = field->size;
	if (field->kind == FIELD_STRING && field->place == FIELD_FIXED)
		test->operand = PROFRING_OPERAND_CHARS;
	else if (field->kind == FIELD_STRING && field->place == FIELD_DATA_LOC)
		test->operand = PROFRING_OPERAND_STRING;
	else if (field->kind < FIELD_STRING)
		test->operand =
			field->is_signed ? PROFRING_OPERAND_SIGNED : PROFRING_OPERAND_UNSIGNED;
	else
		return error_set(parser->err, EUSAGE,
				 "--filter: %s cannot be compared; use a number or a string field",
				 field->name);
	return 0;
}

static int parse_word(struct parser *parser, char *word, size_t room)
{
	const char *start = parser->at += strspn(parser->at, BLANKS);
	size_t len = strcspn(start, BLANKS "()&|\"'=<>");
	bool quoted = *start == '"' || *start == '\'';

	if (quoted) {
		const char *end = strchr(start + 1, *start);

		if (!end)
			return expected(parser, "a closing quote for the text");
		len = end - ++start;
	} else if (!len) {
		return expected(parser, "a value");
	}
	if (len >= room)
		return error_set(parser->err, EUSAGE, "--filter: a value is over %zu bytes long",
				 room - 1);
	memcpy(word, start, len);
	parser->at = start + len + quoted;
	return 0;
}

static bool named_value(const struct field *field, const char *word, u64 *value)
{
	vec_for_each(label, &field->labels) {
		*value = label->value;
		if (!strcasecmp(label->name, word))
			return true;
	}
	*value = !strcasecmp(word, "true");
	return field->kind == FIELD_BOOL && (*value || !strcasecmp(word, "false"));
}

/* The kernel would cut a value to the field's size, and match what was never meant. */
static bool fits(const struct field *field, u64 value, bool negative, bool mask)
{
	u64 most = U64_MAX >> (64 - 8 * field->size);

	if (negative)
		return field->is_signed && -value <= most / 2 + 1 && (s64)value <= 0;
	return value <= (field->is_signed && !mask ? most / 2 : most);
}

static int set_number(struct parser *parser, const struct field *field, struct profring_test *test)
{
	unsigned int spare = 64 - 8 * field->size;
	char *end;

	if (!named_value(field, test->text, &test->value)) {
		errno = 0;
		test->value = strtoull(test->text, &end, 0);
		if (end == test->text || *end || errno ||
		    !fits(field, test->value, strchr(test->text, '-'), test->op == PROFRING_OP_AND))
			return error_set(parser->err, EUSAGE,
					 "--filter: '%s' is no value of %s, %s number of %u bits",
					 test->text, field->name,
					 field->is_signed ? "a signed" : "an unsigned",
					 8 * field->size);
	}
	memset(test->text, 0, sizeof(test->text));
	test->value <<= spare;
	test->value = field->is_signed ? (u64)((s64)test->value >> spare) : test->value >> spare;
	buffer_printf(&parser->filter->text, field->is_signed ? "%lld" : "%llu", test->value);
	return 0;
}

static const struct comparison *parse_sign(struct parser *parser, bool text)
{
	const char *start = parser->at += strspn(parser->at, BLANKS);

	for (size_t i = 0; i < ARRAY_SIZE(comparisons) && strncmp(start, "&&", 2) != 0; i++) {
		if ((text ? comparisons[i].text : comparisons[i].numbers) &&
		    take(parser, comparisons[i].sign))
			return &comparisons[i];
	}
	expected(parser, text ? "==, != or ~" : "==, !=, <, <=, >, >= or &");
	return NULL;
}

/* With no format, the field may be a number or text. */
static int skip_test(struct parser *parser)
{
	struct profring_test test = {};
	size_t len = name_length(parser->at);

	if (!len)
		return expected(parser, "a field's name");
	parser->at += len;
	if (!take(parser, "~") && !parse_sign(parser, false))
		return -EUSAGE;
	return parse_word(parser, test.text, sizeof(test.text));
}

static int parse_test(struct parser *parser)
{
	const struct field *field = parse_field(parser);
	struct field_filter *filter = parser->filter;
	const struct comparison *comparison;
	struct profring_test test = {};

	if (!field || set_operand(parser, field, &test))
		return -EUSAGE;
	comparison = parse_sign(parser, field->kind == FIELD_STRING);
	if (!comparison || parse_word(parser, test.text, sizeof(test.text)))
		return -EUSAGE;
	if (filter->tests.len == PROFRING_MAX_TESTS)
		return error_set(parser->err, EUSAGE, "--filter: over %d comparisons",
				 PROFRING_MAX_TESTS);

	test.op = comparison->op;
	test.on_true = comparison->negated ? REJECT : ACCEPT;
	test.on_false = comparison->negated ? ACCEPT : REJECT;
	buffer_printf(&filter->text, "%s %s ", field->name, comparison->sign);
	if (field->kind == FIELD_STRING)
		buffer_printf(&filter->text, strchr(test.text, '"') ? "'%s'" : "\"%s\"", test.text);
	else if (set_number(parser, field, &test))
		return -EUSAGE;
	vec_push(&filter->tests, test);
	return 0;
}

/* Changes where the tests from @first on lead once they accept, and once they reject. */
static void redirect(struct field_filter *filter, size_t first, u16 accept, u16 reject)
{
	for (size_t i = first; i < filter->tests.len; i++) {
		u16 *ends[] = { &filter->tests.items[i].on_true, &filter->tests.items[i].on_false };

		for (size_t j = 0; j < ARRAY_SIZE(ends); j++) {
			if (*ends[j] == ACCEPT || *ends[j] == REJECT)
				*ends[j] = *ends[j] == ACCEPT ? accept : reject;
		}
	}
}

static int parse_any(struct parser *parser);

static int parse_term(struct parser *parser)
{
	struct field_filter *filter = parser->filter;
	size_t first = filter->tests.len;
	bool negated = false;
	int ret;

	while (take(parser, "!"))
		negated = !negated;
	buffer_puts(&filter->text, negated ? "!(" : "(");
	if (!take(parser, "(")) {
		ret = parser->format ? parse_test(parser) : skip_test(parser);
	} else if (++parser->depth > MAX_DEPTH) {
		ret = error_set(parser->err, EUSAGE, "--filter: brackets nest over %d deep",
				MAX_DEPTH);
	} else {
		ret = parse_any(parser);
		if (!ret && !take(parser, ")"))
			ret = expected(parser, "')'");
		parser->depth--;
	}
	buffer_putc(&filter->text, ')');
	if (negated)
		redirect(filter, first, REJECT, ACCEPT);
	return ret;
}

static int parse_all(struct parser *parser)
{
	size_t first = parser->filter->tests.len;
	int ret;

	while (!(ret = parse_term(parser)) && take(parser, "&&")) {
		redirect(parser->filter, first, parser->filter->tests.len, REJECT);
		buffer_puts(&parser->filter->text, " && ");
	}
	return ret;
}

static int parse_any(struct parser *parser)
{
	size_t first = parser->filter->tests.len;
	int ret;

	while (!(ret = parse_all(parser)) && take(parser, "||")) {
		redirect(parser->filter, first, ACCEPT, parser->filter->tests.len);
		buffer_puts(&parser->filter->text, " || ");
	}
	return ret;
}

int field_filter_compile(struct field_filter *filter, const char *text,
			 const struct event_format *format, struct error *err)
{
	struct parser parser = { .at = text, .format = format, .filter = filter, .err = err };
	int ret = parse_any(&parser);

	filter->swapped = format && format->swapped;
	buffer_text(&filter->text);
	if (!ret && *parser.at)
		return expected(&parser, "&& or ||");
	return parser.missing ? -ENOENT : ret;
}

int field_filter_check(const char *text, struct error *err)
{
	struct field_filter filter = {};
	int ret = field_filter_compile(&filter, text, NULL, err);

	field_filter_free(&filter);
	return ret;
}

/* False if the field lies outside the @size bytes of @raw. */
static bool text_passes(const struct profring_test *test, const u8 *raw, size_t size, bool swapped)
{
	size_t offset = test->offset, len = test->size;
	char *text;
	bool passes;

	if (test->operand == PROFRING_OPERAND_STRING) {
		u32 location = payload_u32(raw + offset, swapped);

		offset = location & 0xffff;
		len = location >> 16;
	}
	if (offset + len > size)
		return false;
	len = strnlen((const char *)raw + offset, len);
	if (test->op == PROFRING_OP_EQ)
		return len == strlen(test->text) && !memcmp(raw + offset, test->text, len);
	text = xstrndup((const char *)raw + offset, len);
	passes = !fnmatch(test->text, text, 0);
	free(text);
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

bool field_filter_matches(const struct field_filter *filter, const void *raw, size_t size)
{
	u16 at = filter->tests.len ? 0 : ACCEPT;

	while (at < REJECT) {
		const struct profring_test *test = &filter->tests.items[at];
		bool passes = (size_t)test->offset + test->size <= size;

		if (passes && test->operand >= PROFRING_OPERAND_CHARS)
			passes = text_passes(test, raw, size, filter->swapped);
		else if (passes)
			passes = number_passes(test, raw, filter->swapped);
		at = passes ? test->on_true : test->on_false;
	}
	return at == ACCEPT;
}

void field_filter_free(struct field_filter *filter)
{
	vec_free(&filter->tests);
	vec_free(&filter->text);
}
