/* SPDX-License-Identifier: GPL-2.0 */
/* The columns of the text table: the usual ones, or those that -F lists. */
#ifndef PROFRING_OUTPUT_TEXT_FIELDS_H
#define PROFRING_OUTPUT_TEXT_FIELDS_H

#include "output/text/units.h"
#include "output/text/view.h"

enum output_kind {
	OUTPUT_CHILDREN,
	OUTPUT_OVERHEAD,
	OUTPUT_SAMPLES,
	OUTPUT_PERIOD,
	OUTPUT_RATE,
	/* @index is an enum statistic. */
	OUTPUT_STATISTIC,
	/* For these, @index is one of the report's columns. */
	OUTPUT_KEY,
	OUTPUT_ADDRESS,
	/* A bar as long as the row is heavy. */
	OUTPUT_BAR,
};

struct output_field {
	enum output_kind kind;
	u32 index;
};

struct output_fields {
	struct output_field *items;
	size_t len, room;
};

void output_fields_choose(struct output_fields *fields, const struct view *view,
			  const struct histogram *histogram);

/* Whether -F's @list asks for the children's share. */
bool output_fields_have_children(const char *list);

/* The sort keys that -F's @list and -s's @sort come to, or NULL for the usual ones. */
char *output_fields_sort(const char *list, const char *sort);

#endif
