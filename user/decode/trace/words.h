/* SPDX-License-Identifier: GPL-2.0 */
/* Between a numeric field's values and the words that its format shows for them, with no record. */
#ifndef PROFRING_DECODE_TRACE_WORDS_H
#define PROFRING_DECODE_TRACE_WORDS_H

#include "decode/trace/fields.h"

/* As field_words(), for a record that has @value in @field. @user_abi is the record's. */
bool field_words_of(const struct field *field, u64 value, u32 user_abi,
		    const struct address_names *names, struct buffer *out);

/* The numbers whose bits within @mask are one of @values; or with @inverted, all other numbers. */
struct value_set {
	u64 mask;
	VEC(u64) values;
	bool inverted;
};

/* Fills the zeroed @set with the values that are shown as @word. False if there are none. */
bool field_values_of(const struct field *field, const char *word, u32 user_abi,
		     struct value_set *set);

/* Finds the bits of the flags that @word names, as in "O_CREAT|O_EXCL". False if one is no flag. */
bool field_flags_of(const struct field *field, const char *word, u64 *bits);

/* Appends some of the words that @field can be shown as, for a message. */
void field_list_words(const struct field *field, struct buffer *out);

/* Whether the field's words are the name of a kernel function, or of a constant string. */
bool field_shows_function(const struct field *field);
bool field_shows_constant_string(const struct field *field);

#endif
