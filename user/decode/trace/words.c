// SPDX-License-Identifier: GPL-2.0
/*
 * A print format can only be run forward. To go from a word to its values, numbers are put together
 * from the format's constants and the word's digits, and each is printed and compared.
 */
#include "decode/trace/words.h"

#include <arpa/inet.h>
#include <ctype.h>

#include "decode/trace/print-format.h"

/* Every combination of this many parts is tried. Any further parts are in all of them. */
#define MAX_FREE_PARTS 14
/* These small numbers are always tried, which covers characters and system calls. */
#define SMALL_NUMBERS 1024
#define MAX_CONSTANTS 1024
#define WORDS_LISTED 12

struct numbers {
	u64 *items;
	size_t len, room;
};

struct search {
	const struct field *field;
	const char *word;
	u32 user_abi;
	/* All of the field's bits. */
	u64 all;
	/* The format's shifts and constants, and the bits that @word may be made of. */
	struct numbers shifts, constants, parts;
	struct buffer text, other;
};

bool field_words_of(const struct field *field, u64 value, u32 user_abi,
		    const struct address_names *names, struct buffer *out)
{
	bool big_endian = field->swapped != (BYTE_ORDER == BIG_ENDIAN);
	u32 size = max(field->offset + sizeof(value), field->absent_offset + field->shift + 1UL);
	u8 *raw = xcalloc(size, 1);
	bool found;

	for (u32 i = 0; i < field->item_size; i++)
		raw[field->offset + (big_endian ? field->item_size - 1 - i : i)] = value >> 8 * i;
	found = field_words(field,
			    &(struct sample){ .raw = raw, .raw_size = size, .user_abi = user_abi },
			    names, out);
	free(raw);
	return found;
}

bool field_shows_function(const struct field *field)
{
	return field->nr_pieces == 1 && conversion_is_symbol(&field->pieces->spec);
}

bool field_shows_constant_string(const struct field *field)
{
	return field->kind == FIELD_POINTER && field->nr_pieces == 1 &&
	       field->pieces->spec.type == 's' &&
	       expr_uncast(field->pieces->argument)->op == EXPR_FIELD;
}

static void add_number(struct numbers *numbers, u64 value)
{
	vec_for_each(each, numbers) {
		if (*each == value)
			return;
	}
	if (numbers->len < MAX_CONSTANTS)
		vec_push(numbers, value);
}

/* @shift is how far left a value of @expr lies in the field. */
static void add_constant(struct search *search, u64 value, u64 shift, bool is_part)
{
	add_number(&search->constants, value << shift % 64 & search->all);
	add_number(&search->constants, -value & search->all);
	if (is_part && value)
		add_number(&search->parts, value << shift % 64 & search->all);
}

/* How far the field has been shifted right on its way into @expr. */
static u64 shift_within(const struct expr *expr)
{
	u64 shift = 0;

	for (; expr && expr->field; expr = expr->a && expr->a->field ? expr->a : expr->b) {
		if (expr->op == OPERATOR('>', '>') && expr->b->op == EXPR_NUMBER)
			shift += expr->b->value;
	}
	return shift;
}

static void take_constants(struct search *search, const struct expr *expr)
{
	if (!expr || !expr->field)
		return;
	add_number(&search->shifts, shift_within(expr));
	if (expr->op == EXPR_SYMBOLIC || expr->op == EXPR_FLAGS) {
		for (const struct expr *label = expr->b; label; label = label->b)
			add_constant(search, label->value, shift_within(expr->a),
				     strstr(search->word, label->text));
	} else if (expr->op < EXPR_NUMBER && expr->op != OPERATOR('>', '>')) {
		const struct expr *number = expr->a->field ? expr->b : expr->a;

		if (number->op == EXPR_NUMBER)
			add_constant(search, number->value, shift_within(expr), true);
	}
	take_constants(search, expr->a);
	take_constants(search, expr->b);
	take_constants(search, expr->c);
}

/* A number in a word, such as each half of "254,0", is printed in the base of some piece. */
static void take_digits(struct search *search, int base)
{
	for (const char *at = search->word; *at;) {
		char *end = (char *)at;
		u64 value = isxdigit((u8)*at) ? strtoull(at, &end, base) : 0;

		vec_for_each(shift, &search->shifts)
			add_constant(search, value, *shift, true);
		at = end > at ? end : at + 1;
	}
}

static const char *words_of(const struct search *search, u64 value, struct buffer *text)
{
	text->len = 0;
	field_words_of(search->field, value, search->user_abi, NULL, text);
	return buffer_text(text);
}

static bool shows_word(struct search *search, u64 value)
{
	return !strcmp(words_of(search, value, &search->text), search->word);
}

static void list_candidates(struct search *search, struct numbers *candidates)
{
	size_t free_parts;
	u64 fixed = 0;
	u32 address;

	for (size_t i = 0; i < search->field->nr_pieces; i++)
		take_constants(search, search->field->pieces[i].argument);
	for (size_t i = 0; i < search->field->nr_pieces; i++) {
		char type = search->field->pieces[i].spec.type;

		take_digits(search, strchr("xX", type) ? 16 :
				    type == 'o'	       ? 8 :
				    type == 's'	       ? 0 :
							 10);
	}
	free_parts = min(search->parts.len, MAX_FREE_PARTS);
	for (size_t i = free_parts; i < search->parts.len; i++)
		fixed |= search->parts.items[i];
	for (u64 value = 0; value < SMALL_NUMBERS && value <= search->all; value++)
		vec_push(candidates, value);
	if (inet_pton(AF_INET, search->word, &address) == 1) {
		vec_push(candidates, address);
		vec_push(candidates, bswap_32(address));
	}
	vec_for_each(constant, &search->constants)
		vec_push(candidates, *constant);
	for (u32 chosen = 0; chosen < 1U << free_parts; chosen++) {
		u64 value = fixed;

		for (size_t i = 0; i < free_parts; i++)
			value |= chosen >> i & 1 ? search->parts.items[i] : 0;
		vec_push(candidates, value);
	}
	for (size_t i = 0, count = candidates->len; search->field->reversed && i < count; i++) {
		u64 stored = reverse_bytes(candidates->items[i], search->field->reversed);

		vec_push(candidates, stored);
	}
}

/* The bits that change what @value is shown as. */
static u64 telling_bits(struct search *search, u64 value)
{
	const char *words = words_of(search, value, &search->other);
	u64 bits = 0;

	for (u64 bit = 1; bit & search->all; bit <<= 1) {
		if (strcmp(words_of(search, value ^ bit, &search->text), words) != 0)
			bits |= bit;
	}
	return bits;
}

/* Whether the word is what a format falls back on, as "W" is in `write ? "W" : "R"`. */
static bool is_default(struct search *search)
{
	return shows_word(search, search->all) &&
	       shows_word(search, 0x55 * EACH_BYTE & search->all) &&
	       shows_word(search, 0xaa * EACH_BYTE & search->all);
}

bool field_values_of(const struct field *field, const char *word, u32 user_abi,
		     struct value_set *set)
{
	struct search search = { field, word, user_abi,
				 .all = U64_MAX >> (64 - 8 * field->item_size) };
	struct numbers candidates = {}, found = {}, masked = {};

	list_candidates(&search, &candidates);
	set->inverted = is_default(&search);
	vec_for_each(value, &candidates) {
		if (shows_word(&search, *value) != set->inverted)
			add_number(&found, *value);
	}
	vec_for_each(value, &found)
		set->mask |= telling_bits(&search, *value);
	vec_for_each(value, &found)
		add_number(&masked, *value & set->mask);
	vec_for_each(value, &masked)
		vec_push(&set->values, *value);
	vec_free(&candidates);
	vec_free(&found);
	vec_free(&masked);
	vec_free(&search.shifts);
	vec_free(&search.constants);
	vec_free(&search.parts);
	vec_free(&search.text);
	vec_free(&search.other);
	return *word && (set->values.len || set->inverted);
}

/* The bits of the flag that has the @len bytes of @name, or 0. */
static u64 find_flag(const struct expr *expr, const char *name, size_t len)
{
	if (!expr || !expr->field)
		return 0;
	for (const struct expr *label = expr->b; expr->op == EXPR_FLAGS && label;
	     label = label->b) {
		if (!strncmp(label->text, name, len) && !label->text[len])
			return label->value << shift_within(expr->a) % 64;
	}
	return find_flag(expr->a, name, len)	     ?:
		       find_flag(expr->b, name, len) ?:
						       find_flag(expr->c, name, len);
}

bool field_flags_of(const struct field *field, const char *word, u64 *bits)
{
	*bits = 0;
	do {
		size_t len = strcspn(word, "|");
		u64 flag = 0;

		for (size_t i = 0; !flag && i < field->nr_pieces; i++)
			flag = find_flag(field->pieces[i].argument, word, len);
		if (!flag || field->reversed)
			return false;
		*bits |= flag;
		word += len;
	} while (*word++);
	return true;
}

static void list_labels(const struct expr *expr, struct buffer *out, int *count)
{
	if (!expr)
		return;
	if (expr->text && *expr->text && (expr->op == EXPR_LABEL || expr->op == EXPR_STRING) &&
	    ++*count <= WORDS_LISTED + 1)
		buffer_printf(out, "%s%s", *count > 1 ? ", " : "",
			      *count > WORDS_LISTED ? "..." : expr->text);
	if (*count > WORDS_LISTED)
		return;
	list_labels(expr->a, out, count);
	list_labels(expr->b, out, count);
	list_labels(expr->c, out, count);
}

void field_list_words(const struct field *field, struct buffer *out)
{
	int count = 0;

	for (size_t i = 0; i < field->nr_pieces; i++)
		list_labels(field->pieces[i].argument, out, &count);
}
