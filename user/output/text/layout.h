/* SPDX-License-Identifier: GPL-2.0 */
/* A table for people: columns that line up and fit the terminal, or are as -t and -w say. */
#ifndef PROFRING_OUTPUT_TEXT_LAYOUT_H
#define PROFRING_OUTPUT_TEXT_LAYOUT_H

#include "output/text/view.h"

struct layout_column {
	const char *title;
	size_t width;
	/* Names are on the left of their column, and give way on a terminal; figures do not. */
	bool names;
	/* -w has set the width. */
	bool fixed;
};

/* Set @view, and zero the rest. Add and measure the columns, begin, put the lines, and end. */
struct text_layout {
	struct view *view;
	VEC(struct layout_column) columns;
	/* The present line's next column, and the blanks that are due before it. */
	size_t next, padding;
	/* The most @padding that a line will begin with. */
	size_t indent;
	/* No line of dots follows the headings, and no empty line the table. */
	bool compact;
	struct buffer scratch;
};

/* A column is at least as wide as its title. */
void layout_add_figures(struct text_layout *layout, const char *title, size_t width);
void layout_add_names(struct text_layout *layout, const char *title);

/* Makes room for @cell in a column of names. */
void layout_measure(struct text_layout *layout, size_t column, const struct cell *cell);

/* Settles the widths, and puts the headings. */
void layout_begin(struct text_layout *layout);

/* Each puts the line's next cell. */
void layout_name(struct text_layout *layout, const struct cell *cell);
void layout_percent(struct text_layout *layout, double value);
void layout_decimal(struct text_layout *layout, u64 value);
void layout_printf(struct text_layout *layout, const char *colour, const char *format, ...)
	__printf(3, 4);

void layout_end_line(struct text_layout *layout);

/* Puts an empty line, and frees the layout. */
void layout_end(struct text_layout *layout);

#endif
