/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Memory. No size comes unchecked from a file, so a failure here means that the machine has run
 * out: these calls never return NULL, but do what base/no-memory.h says.
 */
#ifndef PROFRING_BASE_ALLOC_H
#define PROFRING_BASE_ALLOC_H

#include <stdlib.h>

#include "base/no-memory.h"
#include "base/types.h"

void *xmalloc(size_t size) __attribute__((malloc, returns_nonnull));
void *xcalloc(size_t count, size_t size) __attribute__((malloc, returns_nonnull));
/*
 * Zeroed, and aligned to @size, a power of two: for a table read at random, which a huge page
 * spares misses of the TLB.
 */
void *xcalloc_aligned(size_t size) __attribute__((malloc, returns_nonnull));
void *xrealloc(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
void *xmemdup(const void *data, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xstrndup(const char *text, size_t limit) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) __printf(1, 2) __attribute__((returns_nonnull));

/* Frees *@text and puts @fresh in its place. Made first, @fresh cannot fail in between. */
static inline void replace_text(char **text, char *fresh)
{
	free(*text);
	*text = fresh;
}

/*
 * For a large, fresh block that is about to be read and written all over: one fault for all its
 * pages, rather than two for each.
 */
void prefault(void *memory, size_t size);

/* Objects that die together. A zeroed arena is empty. Not thread-safe. */
struct arena {
	struct arena_block *blocks;
	char *next;
	size_t left;
};

/* Zeroed, and aligned to 8 bytes. */
void *arena_alloc(struct arena *arena, size_t size);
char *arena_strndup(struct arena *arena, const char *text, size_t len);
void arena_free(struct arena *arena);

#endif
