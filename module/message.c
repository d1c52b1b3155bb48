// SPDX-License-Identifier: GPL-2.0
/*
 * A printk's format: storing its arguments, and turning stored ones into text.  Each conversion
 * goes to the kernel's vsnprintf() as it was written, so this file knows only what it takes.
 */
#include <linux/ctype.h>
#include <linux/profring_abi.h>
#include <linux/slab.h>

#include "message.h"

#define MAX_SPEC 32 /* bytes of one conversion, with a NUL */
/* vsnprintf() warns of a width or a precision above these. */
#define MAX_WIDTH ((1 << 23) - 1)
#define MAX_PRECISION S16_MAX
#define NO_PRECISION (-1)
#define STAR_PRECISION (-2)

enum kind {
	PERCENT,
	INT,
	LONG,
	POINTER,
	STRING,
	POINTED_TO, /* a "%p" form that is formatted at the call, and stored as a plain "%s" */
};

/* @start and @length are in the message's format.  The argument @word comes after the @stars. */
struct profring_conversion {
	u32 start;
	int precision;
	u8 length;
	u8 kind;
	u8 stars;
	u8 word;
	char spec[MAX_SPEC];
};

static const char *parse_number(const char *at, struct profring_conversion *conversion, int *value)
{
	if (*at == '*') {
		conversion->stars++;
		*value = STAR_PRECISION;
		return at + 1;
	}
	for (; isdigit(*at); at++)
		*value = min(max(*value, 0) * 10 + *at - '0', MAX_PRECISION);
	return at;
}

/* Returns the end of the conversion whose '%' is just before @at, or NULL if printk() has none. */
static const char *parse_conversion(const char *at, struct profring_conversion *conversion)
{
	bool is_long;
	int width = 0;

	/* Unlike C's, the kernel's "%.s" has no precision. */
	conversion->precision = NO_PRECISION;
	at = parse_number(at + strspn(at, "-+ #0"), conversion, &width);
	if (*at == '.')
		at = parse_number(at + 1, conversion, &conversion->precision);
	is_long = *at && strchr("lLzt", *at);
	if (is_long || *at == 'h')
		at += 1 + (at[0] == at[1]);

	if (*at == 'p') {
		conversion->kind =
			!isdigit(at[1]) && profring_pointer_is_stored(at[1]) ? POINTER : POINTED_TO;
		while (isalnum(at[1]))
			at++;
	} else if (*at == 's' || *at == '%') {
		conversion->kind = *at == 's' ? STRING : PERCENT;
	} else if (*at && strchr("diuxXoc", *at)) {
		conversion->kind = is_long && *at != 'c' ? LONG : INT;
	} else {
		return NULL;
	}
	return at + 1;
}

static int count_arguments(struct profring_message *message, struct profring_conversion *conversion)
{
	unsigned int first = message->nr_words, word = first + conversion->stars;
	u64 stars;

	message->nr_words = word + (conversion->kind != PERCENT);
	if (message->nr_words > PROFRING_MAX_WORDS)
		return -E2BIG;
	conversion->word = word;
	stars = BIT_ULL(word) - BIT_ULL(first);
	message->ints |= stars | (conversion->kind == INT ? BIT_ULL(word) : 0);
	if (conversion->kind == POINTED_TO)
		message->texts |= stars;
	if (conversion->kind >= STRING)
		message->texts |= BIT_ULL(word);
	if (conversion->kind == STRING && conversion->precision == NO_PRECISION)
		message->strings |= BIT_ULL(word);
	message->room += (message->nr_words - first) * sizeof(u64);
	if (conversion->kind >= STRING)
		message->room += PROFRING_MAX_STRING - sizeof(u64);
	return 0;
}

static int parse(struct profring_message *message)
{
	char *start = message->format;
	int err = 0;

	while (!err && (start = strchr(start, '%'))) {
		struct profring_conversion *conversion;
		const char *end;

		conversion = &message->conversions[message->nr_conversions++];
		end = parse_conversion(start + 1, conversion);
		if (!end || end - start >= MAX_SPEC)
			return -EINVAL;
		memcpy(conversion->spec, start, end - start);
		if (conversion->kind == POINTED_TO) {
			start[1] = 's';
			memmove(start + 2, end, strlen(end) + 1);
			end = start + 2;
		}
		conversion->start = start - message->format;
		conversion->length = end - start;
		start += conversion->length;
		err = count_arguments(message, conversion);
	}
	return err;
}

/* Parses @prefix and then @format.  The message needs profring_message_destroy() even if this fails. */
int profring_message_init(struct profring_message *message, const char *prefix, const char *format)
{
	char *text = kasprintf(GFP_KERNEL, "%s%s", prefix, printk_skip_level(format));
	size_t length, percents = 0;

	*message = (struct profring_message){ .format = text };
	if (!text)
		return -ENOMEM;
	for (length = 0; text[length]; length++)
		percents += text[length] == '%';
	if (length && text[length - 1] == '\n')
		text[length - 1] = '\0';
	message->conversions = kcalloc(percents, sizeof(*message->conversions), GFP_KERNEL);
	return message->conversions ? parse(message) : -ENOMEM;
}

void profring_message_destroy(struct profring_message *message)
{
	kfree(message->format);
	kfree(message->conversions);
}

bool profring_message_equal(const struct profring_message *a, const struct profring_message *b)
{
	if (!a->format || !b->format)
		return a->format == b->format;
	return !strcmp(a->format, b->format) &&
	       !memcmp(a->conversions, b->conversions, a->nr_conversions * sizeof(*a->conversions));
}

/* The star @index of a conversion, within what vsnprintf() takes without a warning. */
static int star(const struct profring_conversion *conversion, const u64 *stars, int index,
		int max_width)
{
	if (index == conversion->stars - 1 && conversion->precision == STAR_PRECISION)
		return clamp_t(int, stars[index], 0, MAX_PRECISION);
	return clamp_t(int, stars[index], -max_width, max_width);
}

/* Both architectures pass an int or a pointer to a variadic function as they pass a long. */
static void put_value(struct profring_text *text, const struct profring_conversion *conversion,
		      const char *spec, const u64 *stars, u64 value, int max_width)
{
	if (conversion->stars == 2)
		profring_put(text, spec, star(conversion, stars, 0, max_width),
			     star(conversion, stars, 1, max_width), value);
	else if (conversion->stars)
		profring_put(text, spec, star(conversion, stars, 0, max_width), value);
	else
		profring_put(text, spec, value);
}

/* Stores an argument that is among the message's texts, but not among its strings. */
u64 *profring_message_pack_text(const struct profring_message *message, const unsigned long *words,
				unsigned int index, u64 *to)
{
	const struct profring_conversion *conversion = message->conversions;
	struct profring_text text = { (char *)to, PROFRING_MAX_STRING };
	const u64 *stars;
	size_t length;

	while (conversion->kind == PERCENT || conversion->word < index)
		conversion++;
	/* The stars of a conversion that is formatted here are not stored. */
	if (conversion->word != index)
		return to;
	stars = (const u64 *)words + index - conversion->stars;
	if (conversion->kind == POINTED_TO) {
		put_value(&text, conversion, conversion->spec, stars, words[index], MAX_WIDTH);
	} else {
		const char *string = profring_safe_string(words[index]);
		int precision = conversion->precision;

		if (precision == STAR_PRECISION)
			precision = star(conversion, stars, conversion->stars - 1, 0);
		text.length = strnlen(string, min(precision, PROFRING_MAX_STRING));
		memcpy(to, string, text.length);
	}
	profring_text_end(&text);
	/* The string may have become shorter since it was measured. */
	length = strlen(text.buf);
	memset(text.buf + length, 0, sizeof(u64) - length % sizeof(u64));
	return to + length / sizeof(u64) + 1;
}

/* A pointer that printk() would hash is hashed for the kernel's log, and shown to a reader as it is. */
static const char *pointer_spec(char *spec, const struct profring_conversion *conversion,
				u64 pointer, bool hash)
{
	char *form = strchr(memcpy(spec, conversion->spec, MAX_SPEC), 'p') + 1;

	if (*form != 'x' && (*form != 'e' || !IS_ERR_VALUE(pointer)))
		strscpy(form, hash ? "" : "x", 2);
	return spec;
}

static void put_conversion(struct profring_text *text, const struct profring_conversion *conversion,
			   const u64 *stars, const u64 *value, bool hash_pointers)
{
	const char *spec = conversion->spec;
	char changed[MAX_SPEC + 1];

	if (conversion->kind == PERCENT)
		return profring_put(text, "%%");
	if (conversion->kind == POINTED_TO)
		return profring_put(text, "%s", (const char *)value);
	if (conversion->kind == POINTER)
		spec = pointer_spec(changed, conversion, *value, hash_pointers);
	/* No message is long enough to show more padding than this. */
	put_value(text, conversion, spec, stars, conversion->kind == STRING ? (u64)value : *value,
		  U16_MAX);
}

/* Formats @size bytes of stored arguments, which a writer may have overwritten with anything. */
void profring_message_put(const struct profring_message *message, struct profring_text *text,
			  const void *packed, size_t size, bool hash_pointers)
{
	const u64 *next = packed, *end = packed + size;
	size_t done = 0;

	for (unsigned int n = 0; n < message->nr_conversions; n++) {
		const struct profring_conversion *conversion = &message->conversions[n];
		const u64 *stars = next, *value = next;

		if (conversion->kind != POINTED_TO)
			value += conversion->stars;
		next = value + (conversion->kind != PERCENT);
		if (next <= end && conversion->kind >= STRING)
			next += strnlen((const char *)value, (end - value) * sizeof(u64)) / 8;
		if (next > end)
			return;
		profring_put(text, "%.*s", (int)(conversion->start - done), message->format + done);
		put_conversion(text, conversion, stars, value, hash_pointers);
		done = conversion->start + conversion->length;
	}
	profring_put(text, "%s", message->format + done);
}
