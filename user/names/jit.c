// SPDX-License-Identifier: GPL-2.0
#include "names/jit.h"

static bool read_number(struct reader *reader, u64 *value)
{
	int next;

	reader_blanks(reader);
	if (!reader_hex(reader, value))
		return false;
	next = reader_peek(reader);
	return next == ' ' || next == '\t';
}

void jit_map_parse(struct reader *reader, struct symbol_list *list)
{
	struct buffer name = {};

	/* A UTF-8 byte order mark. */
	if (reader_peek(reader) == 0xef)
		reader_until(reader, (char)0xbf, NULL);
	while (reader_peek(reader) != READER_END) {
		u64 start, size;
		bool valid = read_number(reader, &start) && read_number(reader, &size);

		reader_blanks(reader);
		reader_line(reader, &name);
		while (name.len && (*vec_last(&name) == ' ' || *vec_last(&name) == '\t'))
			name.len--;
		if (valid && name.len && size <= U64_MAX - start)
			list_add(list, start, start + size, name.items, name.len);
	}
	vec_free(&name);
	list_finish(list);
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
