// SPDX-License-Identifier: GPL-2.0
/*
 * Each rule of the grammar appends tests that end in ACCEPT or REJECT. && then redirects the
 * ACCEPTs, and || the REJECTs, to the tests that follow, so every jump leads forward.
 */
#include "decode/trace/filter.h"

#include <ctype.h>
#include <strings.h>

#include "base/parse.h"
#include "base/search.h"
#include "decode/trace/filter-text.h"
#include "decode/trace/probe-fields.h"
#include "decode/trace/words.h"

#define ACCEPT PROFRING_FILTER_ACCEPT
#define REJECT PROFRING_FILTER_REJECT
#define BLANKS " \t\r\n"
/* A glob that matches more functions would leave the kernel too few comparisons for the rest. */
#define MAX_RANGES 48
#define LABELS_LISTED 12U
#define MAX_DEPTH 64

struct parser {
	const char *at;
	const struct event_format *format;
	filter_addresses *find;
	struct field_filter *filter;
	unsigned int depth;
	/* The filter names a field that the event lacks. */
	bool missing;
	/* The test that is being read lies within an odd number of negations. */
	bool negated;
	/* The numbers that are being read are as a payload stores them, and not as they are shown. */
	bool stored;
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

/* What every record has beside its payload. The first two are named as the kernel names them. */
static const struct field comm_field = { .name = "COMM", .kind = FIELD_STRING };
static const struct field cpu_field = { .name = "CPU", .size = 4, .item_size = 4 };
static const struct field compat_field = { .name = PROBE_PREFIX "compat",
					   .size = 1,
					   .item_size = 1 };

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

static const struct field *find_field(const struct event_format *format, const char *name)
{
	const struct field *own = format_field(format, name);
	const char *plain = name + (strncmp(name, "common_", 7) ? 0 : 7);

	if (own && !strcmp(own->name, name))
		return own;
	if (!strcasecmp(plain, comm_field.name))
		return &comm_field;
	if (!strcasecmp(plain, cpu_field.name))
		return &cpu_field;
	return strcmp(name, compat_field.name) ? own : &compat_field;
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
	field = find_field(parser->format, name);
	if (!field)
		no_such_field(parser, name);
	free(name);
	return field;
}

static u8 operand_of(const struct field *field)
{
	if (field == &comm_field)
		return PROFRING_OPERAND_COMM;
	if (field == &cpu_field)
		return PROFRING_OPERAND_CPU;
	if (field == &compat_field)
		return OPERAND_COMPAT;
	if (field->either_sign)
		return OPERAND_EITHER_SIGN;
	if (field->kind < FIELD_STRING)
		return field->is_signed ? PROFRING_OPERAND_SIGNED : PROFRING_OPERAND_UNSIGNED;
	if (field->kind > FIELD_STRING || field->place == FIELD_TRAILING)
		return OPERAND_WORDS;
	return field->place == FIELD_FIXED    ? PROFRING_OPERAND_CHARS :
	       field->place == FIELD_DATA_LOC ? PROFRING_OPERAND_STRING :
						PROFRING_OPERAND_REL_STRING;
}

/* Whether a comparison can end at @quote, with each later quote of its kind in a pair. */
static bool may_close(const char *quote)
{
	const char *next = quote + 1 + strspn(quote + 1, BLANKS ")");
	bool paired = true;

	if (*next && strncmp(next, "&&", 2) != 0 && strncmp(next, "||", 2) != 0)
		return false;
	for (; (next = strchr(next, *quote)); next++)
		paired = !paired;
	return paired;
}

const char *filter_closing_quote(const char *open)
{
	const char *end = strchr(open + 1, *open);

	while (end && end[-1] == '\\' && !may_close(end))
		end = strchr(end + 1, *open);
	return end;
}

/* Takes the next byte of a value from *@at, where it may be escaped as the dump would show it. */
static char take_byte(const char **at, const char *end)
{
	const char *text = (*at)++;
	long byte = 0;

	if (*text != '\\' || end - text < 2)
		return *text;
	if (text[1] == '"')
		return *(*at)++;
	if (end - text >= 4 && text[1] == 'x' && isxdigit((u8)text[2]) && isxdigit((u8)text[3]))
		byte = strtol((char[]){ text[2], text[3], 0 }, NULL, 16);
	if (!byte || (byte >= ' ' && byte <= '~'))
		return *text;
	*at += strlen("xNN");
	return (char)byte;
}

/* A word may have signs and pairs of brackets within it, as "GFP_KERNEL|__GFP_ZERO" and "(*T).Run" do. */
static size_t word_length(const char *start)
{
	const char *at = start;

	for (int depth = 0; *at && !strchr(at == start ? BLANKS "&|=<>" : BLANKS "\"", *at); at++) {
		depth += (*at == '(') - (*at == ')');
		if (depth < 0 || !strncmp(at, "&&", 2) || !strncmp(at, "||", 2))
			break;
	}
	return at - start;
}

static int parse_word(struct parser *parser, char *word, size_t room)
{
	const char *start = parser->at += strspn(parser->at, BLANKS);
	size_t len = word_length(start);
	bool quoted = *start == '"' || *start == '\'';

	if (quoted) {
		const char *end = filter_closing_quote(start);

		if (!end)
			return expected(parser, "a closing quote for the text");
		len = end - ++start;
	} else if (!len) {
		return expected(parser, "a value");
	}
	parser->at = start + len + quoted;
	for (const char *end = start + len, *last = word + room - 1; start < end;) {
		if (word == last)
			return error_set(parser->err, EUSAGE,
					 "--filter: a value is over %zu bytes long", room - 1);
		*word++ = take_byte(&start, end);
	}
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
	return value <= (field->is_signed && !field->either_sign && !mask ? most / 2 : most);
}

static bool parse_number(const struct field *field, const char *word, u64 *value)
{
	char *end;

	errno = 0;
	*value = strtoull(word, &end, 0);
	return (end > word && !*end) || named_value(field, word, value);
}

static int no_such_label(struct parser *parser, const struct field *field, const char *word)
{
	struct buffer known = {};

	for (size_t i = 0; i < min(field->labels.len, LABELS_LISTED); i++)
		buffer_printf(&known, "%s%s", i ? ", " : "", field->labels.items[i].name);
	error_format(parser->err, EUSAGE, "--filter: '%s' is no value of %s, which has %s%s", word,
		     field->name, buffer_text(&known),
		     field->labels.len > LABELS_LISTED ? ", ..." : "");
	vec_free(&known);
	return -EUSAGE;
}

static int no_such_value(struct parser *parser, const struct field *field, const char *word)
{
	struct buffer known = {};

	if (field_shows_function(field) || field_shows_constant_string(field))
		return error_set(
			parser->err, EUSAGE, "--filter: the kernel lists no %s '%s' for %s",
			field_shows_function(field) ? "function" : "string", word, field->name);
	if (field->labels.len && !isdigit((u8)word[*word == '-']))
		return no_such_label(parser, field, word);
	field_list_words(field, &known);
	error_format(parser->err, EUSAGE,
		     "--filter: '%s' is no value of %s, %s number of %u bits%s%s", word,
		     field->name, field->is_signed && !field->reversed ? "a signed" : "an unsigned",
		     8 * (field->reversed ?: field->size), known.len ? " that is shown with " : "",
		     buffer_text(&known));
	vec_free(&known);
	return -EUSAGE;
}

static u64 extend(const struct field *field, u64 value)
{
	unsigned int spare = 64 - 8 * field->size;

	return field->is_signed ? (u64)((s64)(value << spare) >> spare) : value << spare >> spare;
}

/* Globs are the kernel's, in which a class is negated by '!' and has no names within it. */
static int settle_glob(struct parser *parser, char *pattern)
{
	for (char *at = pattern; *at; at += 1 + (*at == '\\' && at[1])) {
		char *end = *at == '[' && at[1] ? strchr(at + 2, ']') : NULL;

		if (!end)
			continue;
		if (memmem(at + 1, end - at, "[:", 2))
			return error_set(
				parser->err, EUSAGE,
				"--filter: a glob has no [:classes:]; use ranges such as [0-9]");
		if (at[1] == '^')
			at[1] = '!';
		at = end;
	}
	return 0;
}

static const struct comparison *parse_sign(struct parser *parser, bool numbers, bool text)
{
	const char *start = parser->at += strspn(parser->at, BLANKS);

	for (size_t i = 0; i < ARRAY_SIZE(comparisons) && strncmp(start, "&&", 2) != 0; i++) {
		if (((text && comparisons[i].text) || (numbers && comparisons[i].numbers)) &&
		    take(parser, comparisons[i].sign))
			return &comparisons[i];
	}
	expected(parser, numbers ? "==, !=, <, <=, >, >= or &" : "==, != or ~");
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
	if (!parse_sign(parser, true, true))
		return -EUSAGE;
	return parse_word(parser, test.text, sizeof(test.text));
}

/* Stands in for a test that the kernel cannot make, with the outcome that keeps more records. */
static void add_guess(struct parser *parser)
{
	u16 next = parser->negated ? REJECT : ACCEPT;

	parser->filter->loose = true;
	vec_push(&parser->filter->tests, { .size = 1, .on_true = next, .on_false = next });
	buffer_puts(&parser->filter->text,
		    parser->negated ? "common_type & 0" : "!(common_type & 0)");
}

/* Whether only the reader, and not the kernel, can tell if @test of @field passes. */
static bool is_for_reader(const struct parser *parser, const struct field *field,
			  const struct profring_test *test)
{
	return test->operand >= OPERAND_WORDS || probe_size_field(parser->format, field) ||
	       (strchr(test->text, '"') && strchr(test->text, '\'')) ||
	       (field->place == FIELD_DATA_LOC && probe_lacks_strings(parser->format));
}

static int add_test(struct parser *parser, const struct field *field, struct profring_test *test)
{
	struct field_filter *filter = parser->filter;

	if (filter->tests.len >= PROFRING_MAX_TESTS)
		return error_set(parser->err, EUSAGE, "--filter: over %d comparisons",
				 PROFRING_MAX_TESTS);
	filter->needs_comm |= field == &comm_field;
	filter->needs_abi |= field == &compat_field;
	if (filter->in_kernel && is_for_reader(parser, field, test)) {
		add_guess(parser);
		return 0;
	}
	test->on_true = ACCEPT;
	test->on_false = REJECT;
	if (test->operand == OPERAND_WORDS || test->operand == OPERAND_CPUS)
		test->value = field - parser->format->fields.items;
	if (test->operand == OPERAND_EITHER_SIGN)
		test->offset = field - parser->format->fields.items;
	vec_push(&filter->tests, *test);
	put_kernel_comparison(&filter->text, field, test);
	return 0;
}

/* Like add_test(), for a value as it is shown. The kernel cannot order reversed bytes. */
static int add_shown_test(struct parser *parser, const struct field *field,
			  struct profring_test *test)
{
	bool big_endian = field->swapped != (BYTE_ORDER == BIG_ENDIAN);

	if (field->reversed == field->size &&
	    (test->op == PROFRING_OP_EQ || test->op == PROFRING_OP_AND)) {
		test->value = extend(field, reverse_bytes(test->value, field->reversed));
	} else if (field->reversed) {
		test->operand = OPERAND_REVERSED;
		test->offset += big_endian ? field->size - field->reversed : 0;
		test->size = field->reversed;
	}
	return add_test(parser, field, test);
}

static int parse_any(struct parser *parser);

/* Compiles and frees @numbers, an expression that stands for one comparison with a word. */
static int parse_instead(struct parser *parser, struct buffer *numbers)
{
	const char *at = parser->at;
	int ret;

	parser->at = buffer_text(numbers);
	parser->stored = true;
	ret = parse_any(parser);
	parser->stored = false;
	parser->at = at;
	vec_free(numbers);
	return ret;
}

/* perf's own filter takes a constant string, and the function tracer's address, only by name. */
static bool kernel_needs_name(const struct field *field)
{
	return !field_shows_function(field) ||
	       (!strcmp(field->format->name, "ftrace:function") && !strcmp(field->name, "ip"));
}

static int compare_ranges(struct parser *parser, const struct field *field,
			  struct address_ranges *ranges)
{
	struct address_ranges *all = &parser->filter->ranges;
	struct profring_test test = { field->offset, field->size, .operand = OPERAND_RANGES,
				      .value = (u64)all->len << 32 | ranges->len };

	vec_sort(ranges, compare_u64);
	vec_append(all, ranges->items, ranges->len);
	return add_test(parser, field, &test);
}

static int compare_addresses(struct parser *parser, const struct field *field,
			     struct profring_test *test)
{
	bool function = field_shows_function(field);
	char *plus = function ? strstr(test->text, "+0x") : NULL;
	u64 offset = plus ? strtoull(plus, NULL, 16) : 0;
	struct buffer numbers = {}, *text = &parser->filter->text;
	struct address_ranges ranges = {};
	size_t start = text->len;
	int ret;

	if (plus)
		*plus = 0;
	if (!strcmp(test->text, "(nil)"))
		vec_push(&ranges, { 0, 1 });
	else
		parser->find(field, test->text, &ranges);
	vec_for_each(range, &ranges) {
		range->start += offset;
		range->end = plus ? range->start + 1 : range->end;
	}
	if (parser->filter->tests.len / 2 + ranges.len > MAX_RANGES && ranges.len) {
		ret = compare_ranges(parser, field, &ranges);
	} else {
		vec_for_each(range, &ranges)
			buffer_printf(&numbers, "%s%s >= %llu && %s < %llu",
				      numbers.len ? " || " : "", field->name, range->start,
				      field->name, range->end);
		ret = numbers.len ? parse_instead(parser, &numbers) :
				    no_such_value(parser, field, test->text);
	}
	vec_free(&ranges);
	if (kernel_needs_name(field)) {
		text->len = start;
		test->op = function ? PROFRING_OP_EQ : test->op;
		put_kernel_comparison(
			text, &(struct field){ .name = field->name, .kind = FIELD_STRING }, test);
	}
	return ret;
}

static void put_values(struct buffer *out, const struct field *field, const struct value_set *set)
{
	buffer_printf(out, "%s(%s & 0", set->inverted ? "!" : "", field->name);
	vec_for_each(value, &set->values) {
		buffer_puts(out, " || ");
		if (set->mask == U64_MAX >> (64 - 8 * field->size))
			buffer_printf(out, field->is_signed ? "%s == %lld" : "%s == %llu",
				      field->name, extend(field, *value));
		else
			put_masked_comparison(out, field->name, set->mask, *value);
	}
	buffer_putc(out, ')');
}

/* A system call has another number in a 32-bit program. */
static int compare_values(struct parser *parser, const struct field *field, const char *word)
{
	struct buffer numbers = {};

	for (int compat = 0; compat <= !!field->syscalls; compat++) {
		struct value_set set = {};

		if (field_values_of(field, word, compat ? PERF_SAMPLE_REGS_ABI_32 : 0, &set)) {
			buffer_puts(&numbers, numbers.len ? " || " : "");
			put_values(&numbers, field, &set);
			if (field->syscalls)
				buffer_printf(&numbers, " && %s == %d", compat_field.name, compat);
		}
		vec_free(&set.values);
	}
	return numbers.len ? parse_instead(parser, &numbers) : no_such_value(parser, field, word);
}

/*
 * A recording's addresses may differ from boot to boot, so their words are compared record by
 * record. Other words become numbers.
 */
static int compare_word(struct parser *parser, const struct field *field,
			struct profring_test *test)
{
	bool address = field_shows_function(field) || field_shows_constant_string(field);
	bool equality = test->op == PROFRING_OP_EQ || test->op == PROFRING_OP_GLOB;
	struct value_set set = {};
	int ret;

	if (equality && !address)
		return compare_values(parser, field, test->text);
	if (equality && parser->find)
		return compare_addresses(parser, field, test);
	if (equality) {
		test->operand = OPERAND_WORDS;
		return add_test(parser, field, test);
	}
	if (test->op == PROFRING_OP_AND && field_flags_of(field, test->text, &test->value))
		return add_test(parser, field, test);
	if (address || !field_values_of(field, test->text, 0, &set)) {
		ret = no_such_value(parser, field, test->text);
	} else if (set.inverted || set.values.len > 1) {
		ret = error_set(
			parser->err, EUSAGE,
			"--filter: many values of %s are shown as '%s', so it takes only == and !=",
			field->name, test->text);
	} else {
		test->value = field_shown_number(field, extend(field, set.values.items[0]));
		ret = add_shown_test(parser, field, test);
	}
	vec_free(&set.values);
	return ret;
}

/* An array is compared as it is shown, or as a bitmap with ftrace's "CPUS{LIST}" or with '&'. */
static int compare_array(struct parser *parser, const struct field *field,
			 struct profring_test *test)
{
	size_t len = strlen(test->text), skipped = strlen("CPUS{");
	bool listed = !strncmp(test->text, "CPUS{", skipped) && test->text[len - 1] == '}';

	if (test->op == PROFRING_OP_LT || test->op == PROFRING_OP_LE)
		return error_set(parser->err, EUSAGE,
				 "--filter: %s is an array, so it takes ==, !=, ~ and &",
				 field->name);
	if (listed) {
		test->text[len - 1] = 0;
		memmove(test->text, test->text + skipped, len - skipped);
	}
	if (listed || test->op == PROFRING_OP_AND) {
		test->operand = OPERAND_CPUS;
		if (parse_cpus("--filter", test->text, &(struct cpu_mask){}, parser->err))
			return -EUSAGE;
	}
	return add_test(parser, field, test);
}

/* Adds the values of @field, which may be NULL, whose names @test names. Returns whether there are any. */
static bool find_labels(const struct field *field, const struct profring_test *test,
			struct value_set *set)
{
	size_t before = set->values.len;

	for (size_t i = 0; field && i < field->labels.len; i++) {
		const struct field_label *label = &field->labels.items[i];

		if (test->op == PROFRING_OP_GLOB ? filter_glob_matches(test->text, label->name) :
						   !strcmp(test->text, label->name))
			vec_push(&set->values, label->value);
	}
	return set->values.len > before;
}

/* A name that only another event of the recording has, such as another probe's function, is no mistake. */
static int compare_labels(struct parser *parser, const struct field *field,
			  const struct profring_test *test)
{
	struct value_set set = { .mask = U64_MAX >> (64 - 8 * field->size) }, others = {};
	const struct formats *all = field->format ? field->format->formats : NULL;
	bool known = find_labels(field, test, &set);
	struct buffer numbers = {};

	for (u32 i = 0; !known && formats_at(all, i); i++)
		known = find_labels(format_field(formats_at(all, i), field->name), test, &others);
	if (known)
		put_values(&numbers, field, &set);
	vec_free(&set.values);
	vec_free(&others.values);
	return known ? parse_instead(parser, &numbers) : no_such_value(parser, field, test->text);
}

static int compare_number(struct parser *parser, const struct field *field,
			  struct profring_test *test)
{
	bool typed = isdigit((u8)test->text[!!strchr("+-", *test->text)]);
	bool reversed = field->reversed && !parser->stored;
	const struct field *type = reversed ? &(struct field){ .size = field->reversed } : field;
	size_t kept;

	if (test->op == PROFRING_OP_GLOB || !parse_number(field, test->text, &test->value)) {
		if (field_may_have_words(field))
			return compare_word(parser, field, test);
		return test->op == PROFRING_OP_GLOB || test->op == PROFRING_OP_EQ ?
			       compare_labels(parser, field, test) :
			       no_such_value(parser, field, test->text);
	}
	if (typed &&
	    (errno || !fits(type, test->value, *test->text == '-', test->op == PROFRING_OP_AND)))
		return no_such_value(parser, field, test->text);
	kept = field->either_sign && *test->text == '-';
	memset(test->text + kept, 0, sizeof(test->text) - kept);
	test->value = extend(type, test->value);
	return (reversed ? add_shown_test : add_test)(parser, field, test);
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

/* No comparison holds for a field that a probe's record lacks. The comparison has to follow. */
static void require_present(struct parser *parser, const struct field *field)
{
	struct field_filter *filter = parser->filter;
	size_t first = filter->tests.len;

	if (!field->absent_bit)
		return;
	/* The kernel takes a value for present that it could not read, or that a module has moved. */
	if (filter->in_kernel &&
	    (probe_reads_memory(parser->format) || format_field(parser->format, PROBE_TYPED))) {
		add_guess(parser);
		buffer_puts(&filter->text, " && ");
		redirect(filter, first, filter->tests.len, REJECT);
	}
	vec_push(&filter->tests, { .offset = field->absent_offset + field->shift,
				   .size = 1,
				   .operand = PROFRING_OPERAND_UNSIGNED,
				   .op = PROFRING_OP_AND,
				   .value = field->absent_bit,
				   .on_true = REJECT,
				   .on_false = filter->tests.len + 1 });
	buffer_printf(&filter->text, "!(" PROBE_ABSENT " & %llu) && ",
		      probe_absent_mask(parser->format, field));
}

static int parse_test(struct parser *parser)
{
	const struct field *field = parse_field(parser);
	struct field_filter *filter = parser->filter;
	const struct comparison *comparison;
	struct profring_test test;
	size_t first;
	int ret;

	if (!field)
		return -EUSAGE;
	test = (struct profring_test){ field->offset, field->size, .operand = operand_of(field) };
	comparison = parse_sign(parser, field->kind != FIELD_STRING,
				field->kind >= FIELD_ENUM || field_shows_function(field) ||
					field_shows_constant_string(field));
	if (!comparison || parse_word(parser, test.text, sizeof(test.text)) ||
	    (comparison->op == PROFRING_OP_GLOB && settle_glob(parser, test.text)))
		return -EUSAGE;
	if (field == &cpu_field && comparison->op == PROFRING_OP_AND)
		return error_set(parser->err, EUSAGE,
				 "--filter: cpu takes ==, !=, <, <=, > and >=");
	require_present(parser, field);
	first = filter->tests.len;
	test.op = comparison->op;
	buffer_puts(&filter->text, comparison->negated ? "!(" : "");
	parser->negated ^= comparison->negated;
	if (field->kind == FIELD_STRING)
		ret = add_test(parser, field, &test);
	else
		ret = (field->kind > FIELD_STRING ? compare_array : compare_number)(parser, field,
										    &test);
	parser->negated ^= comparison->negated;
	buffer_puts(&filter->text, comparison->negated ? ")" : "");
	if (comparison->negated)
		redirect(filter, first, REJECT, ACCEPT);
	return ret;
}

static int parse_term(struct parser *parser)
{
	struct field_filter *filter = parser->filter;
	size_t first = filter->tests.len;
	bool negated = false;
	int ret;

	while (take(parser, "!"))
		negated = !negated;
	buffer_puts(&filter->text, negated ? "!(" : "(");
	parser->negated ^= negated;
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
	parser->negated ^= negated;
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
			 const struct event_format *format, filter_addresses *find,
			 struct error *err)
{
	struct parser parser = { text, format, find, filter, .err = err };
	int ret = parse_any(&parser);

	filter->format = filter->in_kernel ? NULL : format;
	filter->swapped = format && format->swapped;
	buffer_text(&filter->text);
	if (!ret && *parser.at)
		return expected(&parser, "&& or ||");
	return parser.missing ? -ENOENT : ret;
}

int field_filter_check(const char *text, struct error *err)
{
	struct field_filter filter = {};
	int ret = field_filter_compile(&filter, text, NULL, NULL, err);

	field_filter_free(&filter);
	return ret;
}

void field_filter_free(struct field_filter *filter)
{
	vec_free(&filter->tests);
	vec_free(&filter->text);
	vec_free(&filter->ranges);
}
