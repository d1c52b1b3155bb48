/* SPDX-License-Identifier: GPL-2.0 */
/* A table's columns of names, to the right of its numbers. */
#ifndef PROFRING_OUTPUT_REPORT_COLUMNS_H
#define PROFRING_OUTPUT_REPORT_COLUMNS_H

#include "output/report/view.h"

struct columns {
	struct view *view;
	/* What the numbers take. */
	size_t margin;
	size_t widths[MAX_KEYS];
	struct buffer scratch;
};

/* A column of numbers. */
struct heading {
	const char *title;
	u32 width;
};

void columns_init(struct columns *columns, struct view *view);

/* Makes room for one row's cells. */
void columns_measure(struct columns *columns, const struct cell *cells);

/* After the last columns_measure(): narrows the columns to the terminal, and puts the headings. */
void columns_begin(struct columns *columns, const struct heading *numbers, size_t count);

/* Ends a line whose numbers have been put. */
void columns_put(struct columns *columns, const struct cell *cells);

/* A comma before each of a CSV line's cells of names; with @cells NULL, their keys. */
void columns_put_csv(struct view *view, const struct cell *cells);

#endif
