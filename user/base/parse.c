// SPDX-License-Identifier: GPL-2.0
#include "base/parse.h"

#include <ctype.h>
#include <stdio.h>

#define BLANKS " \t\r\n"

static size_t item_length(const char *list)
{
	size_t len;
	int depth = 0;

	for (len = 0; list[len] && (list[len] != ',' || depth); len++) {
		if (strchr("(<{[", list[len]))
			depth++;
		else if (depth && strchr(")>}]", list[len]))
			depth--;
	}
	/* A bracket that never closes, as in operator<, is an ordinary character. */
	return depth ? strcspn(list, ",") : len;
}

void words_split(struct words *words, const char *list)
{
	while (*(list += strspn(list, BLANKS ","))) {
		size_t whole = item_length(list), len = whole;

		while (strchr(BLANKS, list[len - 1]))
			len--;
		vec_push(words, xstrndup(list, len));
		list += whole;
	}
}

bool words_contain(const struct words *words, const char *word)
{
	vec_for_each(item, words) {
		if (!strcmp(*item, word))
			return true;
	}
	return false;
}

void words_free(struct words *words)
{
	vec_for_each(item, words)
		free(*item);
	vec_free(words);
}

static bool only_blanks(const char *text)
{
	return !text[strspn(text, BLANKS)];
}

int parse_u64(const char *what, const char *text, u64 least, u64 most, u64 *value,
	      struct error *err)
{
	char *end;

	errno = 0;
	*value = strtoull(text, &end, 10);
	if (!isdigit((u8)text[strspn(text, BLANKS)]) || !only_blanks(end) || errno ||
	    *value < least || *value > most)
		return error_set(err, EUSAGE, "%s takes a whole number from %llu to %llu, not '%s'",
				 what, least, most, text);
	return 0;
}

int parse_double(const char *what, const char *text, double least, double most, double *value,
		 struct error *err)
{
	char *end;

	*value = strtod(text, &end);
	if (end == text || !only_blanks(end) || !(*value >= least && *value <= most))
		return error_set(err, EUSAGE, "%s takes a number from %g to %g, not '%s'", what,
				 least, most, text);
	return 0;
}

static int add_cpu_range(char *range, struct cpu_mask *mask, struct error *err)
{
	const char *from = strsep(&range, "-");
	u64 first, last;

	if (parse_u64("", from, 0, MAX_CPUS - 1, &first, err) ||
	    parse_u64("", range ?: from, first, MAX_CPUS - 1, &last, err))
		return -EUSAGE;
	for (u64 cpu = first; cpu <= last; cpu++)
		mask->bits[cpu / 64] |= 1ULL << cpu % 64;
	return 0;
}

int parse_cpus(const char *what, const char *list, struct cpu_mask *mask, struct error *err)
{
	struct words ranges = {};
	bool bad;

	words_split(&ranges, list);
	bad = !ranges.len;
	vec_for_each(range, &ranges)
		bad |= add_cpu_range(*range, mask, err) != 0;
	words_free(&ranges);
	if (bad)
		return error_set(err, EUSAGE, "%s takes a list of CPUs such as 0-3,8, not '%s'",
				 what, list);
	return 0;
}
