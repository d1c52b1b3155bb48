// SPDX-License-Identifier: GPL-2.0
/* Matching symbols against a function's name as people type it. */
#include "capture/probes/names.h"

#include <ctype.h>
#include <fnmatch.h>

#include "base/buffer.h"
#include "capture/probes/namespaces.h"
#include "capture/probes/spelling.h"
#include "resolve/elf/demangle.h"

static const struct suffix {
	const char *word;
	enum copy_kind kind;
} suffixes[] = {
	{ "cold", COPY_COLD },	      { "resolver", COPY_COLD }, { "part", COPY_PART },
	{ "constprop", COPY_CLONE },  { "isra", COPY_CLONE },	 { "specialized", COPY_CLONE },
	{ "argprom", COPY_CLONE },    { "argelim", COPY_CLONE }, { "lto_priv", COPY_WHOLE },
	{ "localalias", COPY_WHOLE }, { "llvm", COPY_WHOLE },	 { "__uniq", COPY_WHOLE },
	{ "abi0", COPY_WHOLE },	      { "#", COPY_WHOLE },	 { "__part", COPY_COLD },
};

/* Whether all of @tail, which starts with a dot, is suffixes. A Go name has dots of its own. */
static bool take_suffixes(const char *tail, const char *end, enum copy_kind *kind)
{
	*kind = COPY_WHOLE;
	while (tail < end) {
		size_t len = strcspn(++tail, ".@"), i = 0;
		char word[48];

		snprintf(word, sizeof(word), "%.*s", (int)len, tail);
		/* The table has "#" for any number. */
		if (len && strspn(tail, "0123456789") == len)
			strcpy(word, "#");
		while (i < ARRAY_SIZE(suffixes) && strcmp(suffixes[i].word, word) != 0)
			i++;
		if (i == ARRAY_SIZE(suffixes))
			return false;
		*kind = max(*kind, suffixes[i].kind);
		tail += len;
	}
	return true;
}

size_t symbol_stem(const char *symbol, enum copy_kind *kind)
{
	const char *end = strchrnul(symbol, '@');

	for (const char *dot = symbol; (dot = memchr(dot, '.', end - dot)); dot++) {
		/* A second dot in a plain name is Go's, as in "main.serve.func1.2". */
		if (*symbol != '_' && dot != strchr(symbol, '.') && strcmp(dot, ".abi0") != 0)
			continue;
		/* "main.part" is a function of a Go package, and gcc numbers its copies. */
		if (take_suffixes(dot, end, kind) &&
		    (*kind == COPY_WHOLE || *kind == COPY_COLD || strchr(dot + 1, '.')))
			return dot - symbol;
	}
	*kind = COPY_WHOLE;
	return end - symbol;
}

/* The last word before any template arguments, unless mangling has a short form for that word. */
static char *telling_word(const char *text)
{
	static const char shortened[] = "std allocator basic_string basic_istream basic_ostream "
					"basic_iostream anonymous namespace closure";
	const char *end = text + strcspn(text, strstr(text, "(*") ? "<[{" : "<[{("), *start;
	char *word;

	if (strstr(text, "operator"))
		return xstrdup("");
	while (end > text && !is_word_char(end[-1]))
		end--;
	for (start = end; start > text && is_word_char(start[-1]);)
		start--;
	word = xstrndup(start, end - start);
	if (strstr(shortened, word))
		*word = 0;
	return word;
}

/* The star of Go's "(*T).Method" and of "operator*" is part of the name, as are most brackets. */
static char *glob_of(const char *text)
{
	struct buffer glob = {};
	bool wild = false;
	int in_parameters = 0;

	for (const char *at = text; *at; at++) {
		bool after_operator = at - text >= 8 && !strncmp(at - 8, "operator", 8);

		if (strchr("*[", *at) &&
		    (after_operator || (*at == '[' && at[1] == ']') ||
		     (at > text && at[-1] == '(' && at[1] != ')') || in_parameters))
			buffer_putc(&glob, '\\');
		else
			wild |= !!strchr("*?[", *at);
		buffer_putc(&glob, *at);
		/* Go's receiver follows a dot. */
		in_parameters += *at == '(' && at > text && at[-1] != '.';
		in_parameters -= *at == ')' && in_parameters;
	}
	if (wild)
		return buffer_text(&glob);
	vec_free(&glob);
	return NULL;
}

/* @with is no longer than @text. */
static void shorten_text(char *name, const char *text, const char *with)
{
	for (char *at = name; (at = strstr(at, text));) {
		char *rest = at + strlen(text);

		at = mempcpy(at, with, strlen(with));
		memmove(at, rest, strlen(rest) + 1);
	}
}

static void drop_text(char *name, const char *text)
{
	shorten_text(name, text, "");
}

void name_pattern_init(struct name_pattern *pattern, const char *text)
{
	const char *plus = strrchr(text, '+');
	char *end = NULL;

	*pattern = (struct name_pattern){};
	if (plus && plus > text && isdigit((u8)plus[1]))
		pattern->offset = strtoull(plus + 1, &end, plus[2] == 'x' ? 16 : 10);
	if (!end || *end)
		plus = strchr(text, 0);
	pattern->text = xstrndup(text, plus - text);
	/* This is how Go's tracebacks show all instances of generic code. */
	drop_text(pattern->text, "[...]");
	pattern->canonical = canonical_spelling(pattern->text);
	pattern->glob = glob_of(pattern->text);
	pattern->word = telling_word(pattern->text);
}

void name_pattern_free(struct name_pattern *pattern)
{
	free(pattern->text);
	free(pattern->canonical);
	free(pattern->glob);
	free(pattern->word);
	words_free(&pattern->inlined);
}

/* Takes each "@open...@close" that follows a word out of @name, but for those of "operator new[]". */
static void drop_brackets(char *name, const char *open, char close)
{
	for (char *at = name; (at = strstr(at, open));) {
		if (at == name || (!is_word_char(at[-1]) && at[-1] != ']' && at[-1] != '>') ||
		    (at - name >= 8 && !strncmp(at - 8, "operator", 8)) || !strncmp(at, "[]", 2)) {
			at += strspn(at, (char[]){ *open, 0 });
			continue;
		}
		drop_through_bracket(at, *open, close);
	}
}

/* Takes the arguments of a template out of "operator+<int>" or "operator<< <int>". */
static void drop_operators_arguments(char *name)
{
	for (char *at = name; (at = strstr(at, "operator"));) {
		char *sign = at += strlen("operator"), *end = sign + strspn(sign, "<");

		/* A blank follows a sign that ends in '<' itself. */
		end += strspn(end, "+-*/%^&|~!=>,()[]");
		if (end > sign && end[*end == ' '] == '<')
			drop_through_bracket(end, '<', '>');
	}
}

/* Rust's "<shop::Cart as shop::Priced>::price" is also "shop::Cart::price". */
static void drop_trait(char *name)
{
	char *as = strstr(name, " as "), *rest = as ? strstr(as, ">::") : NULL;

	if (*name != '<' || (!as && !(rest = as = strstr(name, ">::"))) || !rest)
		return;
	memmove(as, rest + 1, strlen(rest + 1) + 1);
	memmove(name, name + 1, strlen(name + 1) + 1);
}

static bool fits(const struct name_pattern *pattern, const char *name)
{
	char *canonical;
	bool found;

	if (pattern->glob && !fnmatch(pattern->glob, name, 0))
		return true;
	if (!strchr(name, '<') || pattern->glob)
		return !strcmp(pattern->text, name);
	canonical = canonical_spelling(name);
	found = !strcmp(pattern->canonical, canonical);
	free(canonical);
	return found;
}

/* Rust's "<shop::Cart as shop::Priced>::price" is one of the methods "shop::Priced::price". */
static bool fits_trait(const struct name_pattern *pattern, const char *name)
{
	const char *as = *name == '<' ? strstr(name, " as ") : NULL;
	char *method = xstrdup(as ? as + strlen(" as ") : "");
	bool found;

	shorten_text(method, ">::", "::");
	found = as && !pattern->glob && fits(pattern, method);
	free(method);
	return found;
}

/* Go's instance of generic code for the type int is "main.Sum[go.shape.int_0]". */
static void drop_shapes(char *name)
{
	if (!strstr(name, "go.shape."))
		return;
	drop_text(name, "go.shape.");
	for (char *at = name; (at = strchr(at, '_')); at++) {
		char *end = at + 1 + strspn(at + 1, "0123456789");

		if (end > at + 1 && (*end == ',' || *end == ']'))
			memmove(at, end, strlen(end) + 1);
	}
}

/* Leaves @name in the plainest form that matches. */
static bool match_source_name(const struct name_pattern *pattern, char *name)
{
	char *plain;
	bool found;

	if (!strstr(pattern->text, "[abi:"))
		drop_brackets(name, "[abi:", ']');
	if (!strstr(pattern->text, ANONYMOUS))
		drop_text(name, ANONYMOUS);
	/* Go escapes the dots in the last part of a package's path. */
	if (!strchr(pattern->text, '%'))
		shorten_text(name, "%2e", ".");
	if (!strstr(pattern->text, "go.shape."))
		drop_shapes(name);
	plain = xstrdup(name);
	/* Rust writes "sum::<i8>". */
	if (!strstr(plain, "::<impl "))
		shorten_text(plain, "::<", "<");
	drop_operators_arguments(plain);
	drop_brackets(plain, "<", '>');
	drop_brackets(plain, "[", ']');
	found = fits_trait(pattern, plain);
	drop_trait(plain);
	found |= fits(pattern, plain);
	if (found)
		memcpy(name, plain, strlen(plain) + 1);
	free(plain);
	return found || fits(pattern, name);
}

/* "shop::ship" is also "shop::v1::ship", if that namespace is inline. */
static bool match_without_inline(const struct name_pattern *pattern, const char *symbol)
{
	char *name = !strncmp(symbol, "_ZN", 3) ? demangle(symbol) : NULL;
	bool found = name && inline_namespaces_drop(name, &pattern->inlined, pattern->text) &&
		     match_source_name(pattern, name);

	free(name);
	return found;
}

/* "shop::price(int)" is one overload. A method's "const" may be left out. */
static bool match_overload(const struct name_pattern *pattern, const char *symbol)
{
	size_t len = strlen(pattern->canonical);
	char *whole;
	bool found;

	if (*symbol != '_' || !strchr(pattern->text, '('))
		return false;
	whole = demangle_with_parameters(symbol);
	drop_brackets(whole, "[abi:", ']');
	inline_namespaces_drop(whole, &pattern->inlined, pattern->text);
	drop_text(whole, ANONYMOUS);
	replace_text(&whole, canonical_spelling(whole));
	found = !strncmp(whole, pattern->canonical, len) &&
		(!whole[len] || !strcmp(whole + len, "const"));
	free(whole);
	return found;
}

/*
 * A C++ coroutine's body is split off under its name, and runs again for each resumption. Rust
 * mangles the "::" of a trait's path as two dots.
 */
static bool resumes_coroutine(const char *symbol)
{
	return !strncmp(symbol, "_Z", 2) &&
	       (strstr(symbol, ".actor") || strstr(symbol, ".resume") ||
		strstr(symbol, ".destroy") || strstr(symbol, ".cleanup")) &&
	       !strstr(symbol, "..");
}

/* A thunk's symbol is its method's, with "Th" and an offset or "Tv" and two after the "_Z". */
const char *thunk_target(const char *symbol)
{
	const char *at = !strncmp(symbol, "_ZTh", 4) || !strncmp(symbol, "_ZTv", 4) ?
				 strchr(symbol + 4, '_') :
				 NULL;

	if (at && symbol[3] == 'v')
		at = strchr(at + 1, '_');
	return at ? at + 1 : NULL;
}

/* The default version of a symbol is "NAME@@VERSION", which its callers know with one "@". */
static bool is_named_exactly(const char *symbol, const char *text)
{
	size_t len = strcspn(symbol, "@");

	return !strcmp(symbol, text) ||
	       (!strncmp(symbol + len, "@@", 2) && !strncmp(symbol, text, len) &&
		!strcmp(symbol + len + 1, text + len));
}

bool is_compilers_copy(const char *symbol)
{
	enum copy_kind kind;

	symbol_stem(symbol, &kind);
	return kind != COPY_WHOLE;
}

char *name_pattern_near(const struct name_pattern *pattern, const char *symbol)
{
	size_t len = strlen(pattern->word);
	char *name, *last;
	bool near;

	if (!len || !strstr(symbol, pattern->word) || is_compilers_copy(symbol))
		return NULL;
	name = demangle(symbol);
	drop_brackets(name, "[", ']');
	drop_brackets(name, "<", '>');
	last = strchr(name, 0) - min(len, strlen(name));
	near = !strcmp(last, pattern->word) && (last == name || !is_word_char(last[-1]));
	if (near && strchr(pattern->text, '('))
		replace_text(&name, demangle_with_parameters(symbol));
	if (!near)
		replace_text(&name, NULL);
	return name;
}

char *name_pattern_match(const struct name_pattern *pattern, const char *symbol,
			 enum copy_kind *kind)
{
	char *stem, *name;

	if (!strstr(symbol, pattern->word))
		return NULL;
	/* Someone who names a copy wants that copy, with its registers as they are. */
	*kind = COPY_WHOLE;
	if (is_named_exactly(symbol, pattern->text))
		return xstrdup(symbol);
	if (resumes_coroutine(symbol))
		return NULL;
	stem = xstrndup(symbol, symbol_stem(symbol, kind));
	if (thunk_target(stem)) {
		replace_text(&stem, xasprintf("_Z%s", thunk_target(stem)));
		*kind = max(*kind, COPY_CLONE);
	}
	name = *kind == COPY_COLD ? NULL : demangle(stem);
	if (name && !match_source_name(pattern, name) && !fits(pattern, stem) &&
	    !match_without_inline(pattern, stem) && !match_overload(pattern, stem)) {
		free(name);
		name = NULL;
	}
	if (name && pattern->among && !words_contain(pattern->among, name))
		replace_text(&name, NULL);
	free(stem);
	return name;
}

/* D0 destroys by D1 or D2 and then frees. D1 and C1 add virtual bases to D2 and C2. */
bool is_outer_variant(const char *outer, const char *inner)
{
	size_t same = 0;

	while (outer[same] && outer[same] == inner[same])
		same++;
	return !strncmp(outer, "_Z", 2) && same > 2 && strchr("CD", outer[same - 1]) &&
	       outer[same] >= '0' && outer[same] < inner[same] && inner[same] <= '5' &&
	       !strncmp(outer + same + 1, inner + same + 1, strcspn(outer + same + 1, ".@"));
}
