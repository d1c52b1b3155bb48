/* SPDX-License-Identifier: GPL-2.0 */
/* A printk's format: storing its arguments, and turning stored ones into text. */
#ifndef _PROFRING_MESSAGE_H
#define _PROFRING_MESSAGE_H

#include <linux/err.h>
#include <asm/word-at-a-time.h>

#include "text.h"

#define PROFRING_MAX_STRING 1024 /* of one argument, with its NUL */
#define PROFRING_MAX_WORDS 40 /* arguments of one format */

struct profring_conversion;

/**
 * struct profring_message - a printk's format, taken apart
 * @strings: a bit for each argument of a "%s" without a precision
 * @texts: a bit for each argument that is not stored as it is, those of @strings too
 * @ints: a bit for each argument that is passed as an int
 * @nr_words: the number of arguments
 * @room: the most bytes that the stored arguments can take
 * @format: for the stored arguments: without a level and a final newline, and with "%s" for each
 *	conversion that is formatted at the call
 * @nr_conversions: the number of @conversions
 * @conversions: in order
 */
struct profring_message {
	u64 strings;
	u64 texts;
	u64 ints;
	unsigned int nr_words;
	unsigned int room;
	char *format;
	unsigned int nr_conversions;
	struct profring_conversion *conversions;
};

int profring_message_init(struct profring_message *message, const char *prefix, const char *format);
void profring_message_destroy(struct profring_message *message);
bool profring_message_equal(const struct profring_message *a, const struct profring_message *b);

/* From any context. */
u64 *profring_message_pack_text(const struct profring_message *message, const unsigned long *words,
				unsigned int index, u64 *to);
void profring_message_put(const struct profring_message *message, struct profring_text *text,
			  const void *packed, size_t size, bool hash_pointers);

/* As printk() treats pointers that cannot be followed. */
static __always_inline const char *profring_safe_string(unsigned long word)
{
	if (unlikely(word + MAX_ERRNO < PAGE_SIZE + MAX_ERRNO))
		return word ? "(efault)" : "(null)";
	return (const char *)word;
}

/*
 * Stores @from at *@to with its NUL, padded with zeros to whole words, and steps over those.  If that
 * takes more than @room bytes, it stores only so many and returns false.
 */
static __always_inline bool profring_try_pack_string(u64 **to, const char *from, size_t room)
{
	const struct word_at_a_time constants = WORD_AT_A_TIME_CONSTANTS;
	const char *end = from + room;

	do {
		unsigned long word = load_unaligned_zeropad(from), zeros;

		if (has_zero(word, &zeros, &constants)) {
			zeros = create_zero_mask(prep_zero_mask(word, zeros, &constants));
			*(*to)++ = word & zero_bytemask(zeros);
			return true;
		}
		*(*to)++ = word;
		from += sizeof(u64);
	} while (from != end);
	return false;
}

static __always_inline u64 *profring_pack_string(u64 *to, const char *from)
{
	if (unlikely(!profring_try_pack_string(&to, from, PROFRING_MAX_STRING)))
		memcpy((char *)to - sizeof("..."), "...", sizeof("..."));
	return to;
}

/* Stores the arguments @words in at most message->room bytes, and returns the end of those. */
static __always_inline u64 *profring_message_pack(const struct profring_message *message,
						  const unsigned long *words, u64 *to)
{
	u64 texts = message->texts;

	for (size_t i = 0, count = message->nr_words; i < count; i++) {
		if (!(texts >> i & 1))
			*to++ = words[i];
		else if (likely(message->strings >> i & 1))
			to = profring_pack_string(to, profring_safe_string(words[i]));
		else
			to = profring_message_pack_text(message, words, i, to);
	}
	return to;
}

#endif /* _PROFRING_MESSAGE_H */
