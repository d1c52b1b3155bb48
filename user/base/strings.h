/* SPDX-License-Identifier: GPL-2.0 */
/* A pool that holds each distinct string once, so that equal strings have equal addresses. */
#ifndef PROFRING_BASE_STRINGS_H
#define PROFRING_BASE_STRINGS_H

#include "base/alloc.h"
#include "base/table.h"

struct pooled_string {
	u64 key;
	const char *text;
};

/* A zeroed pool is empty. Not thread-safe. */
struct strings {
	TABLE(struct pooled_string) index;
	struct arena arena;
};

/* @text needs no terminator, and holds no NUL within @len. */
const char *strings_addn(struct strings *pool, const char *text, size_t len);
const char *strings_add(struct strings *pool, const char *text);
const char *strings_addf(struct strings *pool, const char *format, ...) __printf(2, 3);
void strings_free(struct strings *pool);

#endif
