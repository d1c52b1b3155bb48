// SPDX-License-Identifier: GPL-2.0
#include "capture/probes/spelling.h"

#include "base/buffer.h"

/* In the order in which they are replaced. */
static const char *const synonyms[][2] = {
	{ "std::__cxx11::", "std::" },
	{ "std::__1::", "std::" },
	{ "std::basic_string<char>", "std::string" },
	{ "std::basic_string_view<char>", "std::string_view" },
	{ "std::basic_istream<char>", "std::istream" },
	{ "std::basic_ostream<char>", "std::ostream" },
	{ "std::size_t", "size_t" },
	{ "size_t", "unsigned long" },
	{ "ssize_t", "long" },
	{ "int8_t", "signed char" },
	{ "int16_t", "short" },
	{ "int32_t", "int" },
	{ "int64_t", "long" },
	{ "uint8_t", "unsigned char" },
	{ "uint16_t", "unsigned short" },
	{ "uint32_t", "unsigned" },
	{ "uint64_t", "unsigned long" },
	{ "unsigned int", "unsigned" },
	{ "short int", "short" },
	{ "long int", "long" },
	{ "(void)", "()" },
};

/* The standard library's default arguments of templates. */
static const char *const defaults[] = { ",std::allocator<",	 ",std::char_traits<",
					",std::default_delete<", ",std::less<",
					",std::hash<",		 ",std::equal_to<" };

static void put_word(struct buffer *out, const char *word, size_t len)
{
	if (out->len && (is_word_char(*vec_last(out)) || *vec_last(out) == '>'))
		buffer_putc(out, ' ');
	buffer_add(out, word, len);
}

/* Leaves a blank only before a word, puts each "const" behind its type, and drops the "ul" of "3ul". */
static char *rewrite_tokens(const char *at)
{
	struct buffer out = {};
	/* The lowest bit is for the innermost brackets. */
	u64 owes_const = 0;

	while (*at) {
		size_t len = 0;

		while (is_word_char(at[len]))
			len++;
		if (len == strlen("const") && !strncmp(at, "const", len) && out.len &&
		    strchr("(<,", *vec_last(&out))) {
			owes_const |= 1;
		} else if (len) {
			put_word(&out, at, isdigit((u8)*at) ? strspn(at, "0123456789") : len);
		} else if (*at != ' ') {
			if (owes_const & 1 && strchr("*&,)>", *at)) {
				put_word(&out, "const", strlen("const"));
				owes_const--;
			}
			owes_const = strchr("(<", *at) ? owes_const << 1 :
				     strchr(")>", *at) ? owes_const >> 1 :
							 owes_const;
			buffer_putc(&out, *at);
		}
		at += len ?: 1;
	}
	return buffer_text(&out);
}

void drop_through_bracket(char *text, char open, char close)
{
	char *end = strchr(text, open) + 1;

	for (int depth = 1; *end && depth; end++)
		depth += (*end == open) - (*end == close);
	memmove(text, end, strlen(end) + 1);
}

static void drop_argument(char *name, const char *start)
{
	for (char *at = name; (at = strstr(at, start));)
		drop_through_bracket(at, '<', '>');
}

static char *replace_words(const char *name, const char *words, const char *with)
{
	size_t len = strlen(words);
	struct buffer out = {};

	for (const char *at = name; *at;) {
		bool found = !strncmp(at, words, len) &&
			     !(is_word_char(*at) && at > name && is_word_char(at[-1])) &&
			     !(is_word_char(at[len - 1]) && is_word_char(at[len]));

		buffer_add(&out, found ? with : at, found ? strlen(with) : 1);
		at += found ? len : 1;
	}
	return buffer_text(&out);
}

char *canonical_spelling(const char *name)
{
	char *text = rewrite_tokens(name);

	for (size_t i = 0; i < ARRAY_SIZE(synonyms); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(defaults); j++)
			drop_argument(text, defaults[j]);
		if (strstr(text, synonyms[i][0]))
			replace_text(&text, replace_words(text, synonyms[i][0], synonyms[i][1]));
	}
	return text;
}
