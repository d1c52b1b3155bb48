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
		if (valid && name.items[0] && size <= U64_MAX - start)
			list_add(list, start, start + size, name.items, name.len);
	}
	vec_free(&name);
	list_finish(list);
}
