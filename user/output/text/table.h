/* SPDX-License-Identifier: GPL-2.0 */
/* One event's rows, or a group's, as a table with call graphs. */
#ifndef PROFRING_OUTPUT_TEXT_TABLE_H
#define PROFRING_OUTPUT_TEXT_TABLE_H

#include "output/text/view.h"

/* @members are @size neighbours among the report's histograms. */
void table_put(struct view *view, const struct histogram *members, size_t size);

#endif
