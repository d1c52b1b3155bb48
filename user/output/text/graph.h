/* SPDX-License-Identifier: GPL-2.0 */
/* The call graph under a row of the text report, drawn as perf draws it. */
#ifndef PROFRING_OUTPUT_TEXT_GRAPH_H
#define PROFRING_OUTPUT_TEXT_GRAPH_H

#include "output/text/view.h"

/* The graphs of one histogram's rows. */
struct graphs;

/* NULL when there are none to draw. */
struct graphs *graphs_new(struct view *view, const struct histogram *histogram);
void graphs_free(struct graphs *graphs);

/* Appends the graph of the row with index @row to the view's text. */
void graphs_put(struct graphs *graphs, u32 row);

#endif
