/* SPDX-License-Identifier: GPL-2.0 */
/* Strings that end in a NUL, within a section that may not. */
#ifndef PROFRING_RESOLVE_ELF_TEXTS_H
#define PROFRING_RESOLVE_ELF_TEXTS_H

#include <string.h>

#include "decode/perf/cursor.h"

/* The next string, or NULL if it does not end within @cursor. */
static inline const char *cursor_text(struct cursor *cursor)
{
	const u8 *nul = cursor->left ? memchr(cursor->next, 0, cursor->left) : NULL;

	return cursor_take(cursor, nul ? (u64)(nul + 1 - cursor->next) : U64_MAX);
}

#endif
