// SPDX-License-Identifier: GPL-2.0
#include "base/strings.h"

#include <stdarg.h>

#include "base/buffer.h"

const char *strings_addn(struct strings *pool, const char *text, size_t len)
{
	/* Strings whose hashes collide take the following keys. */
	for (u64 key = hash_bytes(text, len);; key++) {
		struct pooled_string *entry = table_add(&pool->index, &key);

		if (!entry->text)
			entry->text = arena_strndup(&pool->arena, text, len);
		else if (strncmp(entry->text, text, len) || entry->text[len])
			continue;
		return entry->text;
	}
}

const char *strings_add(struct strings *pool, const char *text)
{
	return strings_addn(pool, text, strlen(text));
}

const char *strings_addf(struct strings *pool, const char *format, ...)
{
	struct buffer text = {};
	const char *pooled;
	va_list args;

	va_start(args, format);
	buffer_vprintf(&text, format, args);
	va_end(args);
	pooled = strings_addn(pool, text.items, text.len);
	vec_free(&text);
	return pooled;
}

void strings_free(struct strings *pool)
{
	table_free(&pool->index);
	arena_free(&pool->arena);
}
