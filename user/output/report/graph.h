/* SPDX-License-Identifier: GPL-2.0 */
/* The call graph under a row of the text report, drawn as perf draws it. */
#ifndef PROFRING_OUTPUT_REPORT_GRAPH_H
#define PROFRING_OUTPUT_REPORT_GRAPH_H

#include "analysis/paths.h"
#include "output/report/view.h"

/* NULL when there are no graphs to draw. */
struct paths *graph_paths(const struct view *view, const struct histogram *histogram);

void graph_put(struct view *view, struct paths *paths, const struct histogram *histogram, u32 row);

#endif
