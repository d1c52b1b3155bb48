/* SPDX-License-Identifier: GPL-2.0 */
/* A table's rows as lines, with the call paths that have been opened beneath them. */
#ifndef PROFRING_OUTPUT_TUI_OUTLINE_H
#define PROFRING_OUTPUT_TUI_OUTLINE_H

#include "analysis/derive/paths.h"
#include "output/text/view.h"

struct outline_line {
	u32 row;
	/* 0 for the row itself, which has no @fork. */
	u32 depth;
	struct fork fork;
	bool can_open, open;
	/* The only way on from the line above, with all of its samples. */
	bool continues;
};

struct outline_lines {
	struct outline_line *items;
	size_t len, room;
};

struct outline {
	const struct report *report;
	const struct histogram *histogram;
	const struct graph_options *graph;
	struct outline_lines lines;
	/* Made when a row is first opened, and turned to the row @paths_row. */
	struct paths *paths;
	u32 paths_row;
};

/* One line for each row. Opening one needs @histogram's nodes. */
void outline_init(struct outline *outline, const struct report *report,
		  const struct histogram *histogram, const struct graph_options *graph);
void outline_free(struct outline *outline);

/* With @deep, opens all the way down, but for the branches below the graph's threshold. */
void outline_open(struct outline *outline, size_t index, bool deep);
void outline_close(struct outline *outline, size_t index);

/* Closes every row, and then with @deep opens every row that way. */
void outline_reset(struct outline *outline, bool deep);

/* The index of @row's own line. */
size_t outline_find_row(const struct outline *outline, size_t row);

#endif
