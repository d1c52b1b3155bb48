// SPDX-License-Identifier: GPL-2.0
#include "resolve/objects/jit.h"

#include <unistd.h>

#include "base/reader.h"

/* A longer line is cut there. */
#define BLOCK_SIZE (64L << 10)

static bool read_number(struct reader *reader, u64 *value)
{
	int next;

	reader_blanks(reader);
	if (!reader_hex(reader, value))
		return false;
	next = reader_peek(reader);
	return next == ' ' || next == '\t';
}

void jit_map_parse(const char *text, size_t size, struct symbol_list *list)
{
	struct buffer name = {};
	struct reader reader;

	reader_init_memory(&reader, text, size);
	reader_skip_mark(&reader);
	while (reader_peek(&reader) != READER_END) {
		u64 start, len;
		bool valid = read_number(&reader, &start) && read_number(&reader, &len);

		reader_blanks(&reader);
		reader_line(&reader, &name);
		while (name.len && (*vec_last(&name) == ' ' || *vec_last(&name) == '\t'))
			name.len--;
		if (valid && name.len && len <= U64_MAX - start)
			list_add(list, start, start + len, name.items, name.len);
	}
	vec_free(&name);
}

void jit_map_read(int fd, struct jit_position *at, off_t end, struct symbol_list *list)
{
	char *text = xmalloc(BLOCK_SIZE);
	ssize_t got;

	while (at->offset < end &&
	       (got = pread(fd, text, min(end - at->offset, BLOCK_SIZE), at->offset)) > 0) {
		const char *newline = memrchr(text, '\n', got);
		size_t size = newline ? newline + 1 - text : got, before = list->symbols.len;

		jit_map_parse(text, size, list);
		if (!newline && got < BLOCK_SIZE)
			break;
		at->offset += (off_t)size;
		at->lines += list->symbols.len - before;
	}
	free(text);
}

static int by_start(const void *left, const void *right)
{
	const struct jit_line *a = left, *b = right;

	return compare(a->start, b->start);
}

void jit_history_build(struct jit_history *history, const struct symbol_list *list)
{
	u64 reach = 0;

	vec_for_each(symbol, &list->symbols)
		vec_push(&history->lines,
			 (struct jit_line){ symbol->start, symbol->end, history->lines.len });
	vec_sort(&history->lines, by_start);
	vec_for_each(line, &history->lines)
		line->reach = reach = max(reach, line->reach);
}

const struct symbol *jit_history_find(const struct jit_history *history,
				      const struct symbol_list *list, u64 addr, u64 known)
{
	const struct symbol *before = NULL, *after = NULL;
	const struct jit_line *lines = history->lines.items;
	size_t low = 0, high = history->lines.len;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (lines[middle].start <= addr)
			low = middle + 1;
		else
			high = middle;
	}
	while (low-- && lines[low].reach > addr) {
		const struct symbol *symbol = &list->symbols.items[lines[low].index];

		if (symbol->end <= addr)
			continue;
		if (lines[low].index < known)
			before = before && before > symbol ? before : symbol;
		else
			after = after && after < symbol ? after : symbol;
	}
	return before ?: after;
}
