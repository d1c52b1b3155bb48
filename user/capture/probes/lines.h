/* SPDX-License-Identifier: GPL-2.0 */
/* The rows of a unit's line table, with their columns. Several may be at one address. */
#ifndef PROFRING_CAPTURE_PROBES_LINES_H
#define PROFRING_CAPTURE_PROBES_LINES_H

#include <elfutils/libdw.h>

#include "base/vec.h"

struct position {
	const char *file;
	int line, column;
};

static inline bool positions_equal(const struct position *a, const struct position *b)
{
	return a->file == b->file && a->line == b->line && a->column == b->column;
}

struct row {
	Dwarf_Addr start, end;
	struct position position;
	bool statement;
	/* How many rows at the same address come before. */
	u32 view;
};

struct rows {
	struct row *items;
	size_t len, room;
};

/* Adds, in order, the rows that have a line and start from @start to before @end. */
void rows_read(struct rows *rows, Dwarf_Die *unit, u64 start, u64 end);

#endif
