/* SPDX-License-Identifier: GPL-2.0 */
/* What the CSV tables share. */
#ifndef PROFRING_OUTPUT_EXPORT_CSV_H
#define PROFRING_OUTPUT_EXPORT_CSV_H

#include "output/text/view.h"

/* A comma before each of a line's cells of names; with @cells NULL, their keys. */
void csv_put_cells(struct view *view, const struct cell *cells);

#endif
