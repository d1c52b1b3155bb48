// SPDX-License-Identifier: GPL-2.0
/* profring_printk(): storing a format's arguments, and turning stored ones into text. */
#include <linux/ctype.h>
#include <linux/err.h>
#include <linux/slab.h>

#include "message.h"

#define MAX_SPEC 24 /* bytes of one conversion */
#define NO_PRECISION (-1)
#define STAR_PRECISION (-2)

enum kind {
	PERCENT,
	INT,
	LONG,
	POINTER,
	STRING,
	POINTED_TO, /* a "%p" form that has to be formatted at once */
};

struct profring_conversion {
	u32 start;
	u8 length;
	u8 kind;
	u8 stars;
	int precision;
};

/* A conversion with numbers in place of its stars. */
struct spec {
	char text[MAX_SPEC + 2 * sizeof("-4096")];
};

static const char *parse_number(const char *at, struct profring_conversion *conversion, int *value)
{
	if (*at == '*') {
		conversion->stars++;
		*value = STAR_PRECISION;
		return at + 1;
	}
	for (*value = 0; isdigit(*at); at++)
		*value = min(*value * 10 + *at - '0', PROFRING_MAX_MESSAGE);
	return at;
}

/* Returns the end of the conversion whose '%' is just before @at, or NULL if printk() has none. */
static const char *parse_conversion(const char *at, struct profring_conversion *conversion)
{
	bool is_long;
	int width;

	conversion->precision = NO_PRECISION;
	at = parse_number(at + strspn(at, "-+ #0"), conversion, &width);
	if (*at == '.')
		at = parse_number(at + 1, conversion, &conversion->precision);
	is_long = *at && strchr("lLzt", *at);
	if (is_long || *at == 'h')
		at += 1 + (at[0] == at[1]);

	if (*at == 'p') {
		conversion->kind = profring_pointer_is_stored(at[1]) ? POINTER : POINTED_TO;
		while (isalnum(at[1]))
			at++;
	} else if (*at == 's' || *at == '%') {
		conversion->kind = *at == 's' ? STRING : PERCENT;
	} else if (*at && strchr("diuxXoc", *at)) {
		conversion->kind = is_long ? LONG : INT;
	} else {
		return NULL;
	}
	return at + 1;
}

static int parse(struct profring_message *message, size_t nr_args)
{
	const char *start, *end = message->format;
	size_t needed = 0;

	while ((start = strchr(end, '%'))) {
		struct profring_conversion *conversion;

		conversion = &message->conversions[message->nr_conversions++];
		end = parse_conversion(start + 1, conversion);
		if (!end || end - start > MAX_SPEC)
			return -EINVAL;
		conversion->start = start - message->format;
		conversion->length = end - start;
		message->follows_pointers |= conversion->kind >= STRING;
		needed += conversion->stars + (conversion->kind != PERCENT);
	}
	return needed <= nr_args && nr_args <= PROFRING_MAX_ARGS ? 0 : -EINVAL;
}

/* The message needs profring_message_destroy() even if this fails. */
int profring_message_init(struct profring_message *message, const char *format, size_t nr_args)
{
	size_t length, percents = 0;

	format = printk_skip_level(format);
	for (length = 0; format[length]; length++)
		percents += format[length] == '%';
	if (length && format[length - 1] == '\n')
		length--;
	*message = (struct profring_message){
		.format = kmemdup_nul(format, length, GFP_KERNEL),
		.conversions = kcalloc(percents, sizeof(*message->conversions), GFP_KERNEL),
	};
	return message->format && message->conversions ? parse(message, nr_args) : -ENOMEM;
}

void profring_message_destroy(struct profring_message *message)
{
	kfree(message->format);
	kfree(message->conversions);
}

/* The numbers are bounded, since vsnprintf() warns of a wide field and takes long over one. */
static char *make_spec(struct spec *spec, const struct profring_message *message,
		       const struct profring_conversion *conversion, const u64 *stars)
{
	const char *from = message->format + conversion->start;
	char *to = spec->text;

	for (int i = 0; i < conversion->length; i++) {
		int least = i && from[i - 1] == '.' ? 0 : -PROFRING_MAX_MESSAGE;

		if (from[i] == '*')
			to += sprintf(to, "%d",
				      clamp_t(int, *stars++, least, PROFRING_MAX_MESSAGE));
		else
			*to++ = from[i];
	}
	*to = '\0';
	return spec->text;
}

/* As printk() treats pointers that cannot be followed. */
static const char *safe_string(u64 word)
{
	if (!word)
		return "(null)";
	return word < PAGE_SIZE || IS_ERR_VALUE(word) ? "(efault)" : (const char *)word;
}

static noinline void put_formatted(const struct profring_message *message,
				   const struct profring_conversion *conversion, const u64 *words,
				   struct profring_text *text)
{
	struct spec spec;

	make_spec(&spec, message, conversion, words);
	/* A zero in a format is a flag, but "%*ph" of no bytes must read none. */
	if (!conversion->stars || (int)words[0] || !strstr(spec.text, "ph"))
		profring_put(text, spec.text, (void *)words[conversion->stars]);
}

/* Writes the text of the argument whose stars, and then whose pointer, are at @words. */
static void put_pointed_to(const struct profring_message *message,
			   const struct profring_conversion *conversion, const u64 *words,
			   struct profring_text *text)
{
	u64 pointer = words[conversion->stars];
	int precision = conversion->precision;

	if (conversion->kind == POINTED_TO)
		return put_formatted(message, conversion, words, text);
	if (precision == STAR_PRECISION)
		precision = max_t(int, words[conversion->stars - 1], 0);
	text->length = strnlen(safe_string(pointer), min_t(u32, precision, PROFRING_MAX_STRING));
	if (text->size)
		memcpy(text->buf, safe_string(pointer), min(text->length, text->size));
}

/* Sets the sizes in @args, for a message that follows pointers. */
void profring_message_measure(const struct profring_message *message, struct profring_args *args)
{
	const u64 *words = args->words;
	u16 *text_size = args->text_sizes;

	args->size = 0;
	for (unsigned int n = 0; n < message->nr_conversions; n++) {
		const struct profring_conversion *conversion = &message->conversions[n];
		struct profring_text text = {};

		args->size += conversion->stars * sizeof(u64);
		if (conversion->kind >= STRING) {
			put_pointed_to(message, conversion, words, &text);
			*text_size = ALIGN(min_t(size_t, text.length + 1, PROFRING_MAX_STRING), 8);
			args->size += *text_size++;
		} else if (conversion->kind != PERCENT) {
			args->size += sizeof(u64);
		}
		words += conversion->stars + (conversion->kind != PERCENT);
	}
}

/* Fills exactly args->size bytes, even if a string has changed since it was measured. */
void profring_message_pack(const struct profring_message *message, const struct profring_args *args,
			   void *to)
{
	const u16 *text_size = args->text_sizes;
	const u64 *words = args->words;
	u64 *next = to;

	if (!message->follows_pointers) {
		memcpy(to, words, args->size);
		return;
	}
	memset(to, 0, args->size);
	for (unsigned int n = 0; n < message->nr_conversions; n++) {
		const struct profring_conversion *conversion = &message->conversions[n];

		for (int i = 0; i < conversion->stars; i++)
			*next++ = words[i];
		if (conversion->kind >= STRING) {
			struct profring_text text = { (char *)next, *text_size++ };

			put_pointed_to(message, conversion, words, &text);
			profring_text_end(&text);
			next += strlen(text.buf) / sizeof(u64) + 1;
		} else if (conversion->kind != PERCENT) {
			*next++ = words[conversion->stars];
		}
		words += conversion->stars + (conversion->kind != PERCENT);
	}
}

/* A plain "%p" or "%pK" is hashed for the kernel's log, and shown to a reader as it is. */
static void put_pointer(struct profring_text *text, char *spec, u64 pointer, bool hash)
{
	char *form = strchr(spec, 'p') + 1;

	if (!isalpha(*form) || *form == 'K') {
		form[0] = hash ? '\0' : 'x';
		form[1] = '\0';
	}
	profring_put(text, spec, (void *)pointer);
}

static void put_conversion(struct profring_text *text, enum kind kind, char *spec, const u64 *value,
			   bool hash_pointers)
{
	switch (kind) {
	case PERCENT:
		profring_put(text, "%%");
		break;
	case INT:
		profring_put(text, spec, (int)*value);
		break;
	case LONG:
		profring_put(text, spec, *value);
		break;
	case POINTER:
		put_pointer(text, spec, *value, hash_pointers);
		break;
	case STRING:
		profring_put(text, spec, (const char *)value);
		break;
	case POINTED_TO:
		profring_put(text, "%s", (const char *)value);
	}
}

/* Formats @size bytes of stored arguments, which a writer may have overwritten with anything. */
void profring_message_put(const struct profring_message *message, struct profring_text *text,
			  const void *packed, size_t size, bool hash_pointers)
{
	const u64 *next = packed, *end = packed + size;
	size_t done = 0;

	for (unsigned int n = 0; n < message->nr_conversions; n++) {
		const struct profring_conversion *conversion = &message->conversions[n];
		const u64 *stars = next, *value = next + conversion->stars;
		struct spec spec;

		next = value + (conversion->kind != PERCENT);
		if (next <= end && conversion->kind >= STRING)
			next += strnlen((const char *)value, (end - value) * sizeof(u64)) / 8;
		if (next > end)
			return;
		profring_put(text, "%.*s", (int)(conversion->start - done), message->format + done);
		put_conversion(text, conversion->kind, make_spec(&spec, message, conversion, stars),
			       value, hash_pointers);
		done = conversion->start + conversion->length;
	}
	profring_put(text, "%s", message->format + done);
}
