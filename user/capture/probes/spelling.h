/* SPDX-License-Identifier: GPL-2.0 */
/* One spelling for a C++ name, whether a person has typed it or the demangler has made it. */
#ifndef PROFRING_CAPTURE_PROBES_SPELLING_H
#define PROFRING_CAPTURE_PROBES_SPELLING_H

#include <ctype.h>

#include "base/types.h"

#define ANONYMOUS "(anonymous namespace)::"

static inline bool is_word_char(char c)
{
	return isalnum((u8)c) || c == '_';
}

/* Both "f(const std::string &, size_t)" and its long form give "f(std::string const&,unsigned long)". */
char *canonical_spelling(const char *name);

/* Drops the start of @text, through the @close that pairs with its first @open. It must have an @open. */
void drop_through_bracket(char *text, char open, char close);

#endif
