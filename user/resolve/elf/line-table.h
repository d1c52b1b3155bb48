/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One unit's part of .debug_line. libdw keeps every column of every row and sorts the rows one by
 * one, which was most of a report by source line. Here only whole sequences are sorted.
 */
#ifndef PROFRING_RESOLVE_ELF_LINE_TABLE_H
#define PROFRING_RESOLVE_ELF_LINE_TABLE_H

#include "base/strings.h"
#include "base/vec.h"
#include "decode/perf/cursor.h"

/* .debug_line, .debug_line_str and .debug_str. */
struct line_sections {
	struct cursor lines, line_strings, strings;
};

struct line_row {
	/* From the start of its sequence. */
	u32 offset;
	u32 file, line;
};

struct line_sequence {
	u64 start, end;
	size_t first_row, nr_rows;
};

struct line_file {
	/* Either may be NULL. */
	const char *name, *folder;
	/* The whole path, once it has been asked for. */
	const char *path;
};

/* A zeroed struct line_table is empty. */
struct line_table {
	VEC(struct line_file) files;
	VEC(struct line_row) rows;
	VEC(struct line_sequence) sequences;
};

/* Keeps what comes before any flaw. @sections' contents outlive @table. */
void line_table_read(struct line_table *table, const struct line_sections *sections, u64 offset);
void line_table_free(struct line_table *table);

/* The row that covers @addr, or NULL. */
const struct line_row *line_table_find(const struct line_table *table, u64 addr);

/* The path of a file, or NULL. @base, which may be NULL, is the folder of the compilation. */
const char *line_table_path(struct line_table *table, u64 file, const char *base,
			    struct strings *pool);

#endif
