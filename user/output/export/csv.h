/* SPDX-License-Identifier: GPL-2.0 */
/* What the CSV tables share. */
#ifndef PROFRING_OUTPUT_EXPORT_CSV_H
#define PROFRING_OUTPUT_EXPORT_CSV_H

#include "base/escape.h"
#include "output/export/export.h"

/* A comma before each of a line's cells of names; with @cells NULL, their keys. */
void csv_put_cells(struct view *view, const struct cell *cells);

/* Whole tables: the worst cases of all the view's events, and view.slowdown. */
void worst_put_csv(struct view *view);
void slowdown_put_csv(struct view *view);

#endif
