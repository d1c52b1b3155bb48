/* SPDX-License-Identifier: GPL-2.0 */
/* The samples of highest value, each with the command that prints the records around it. */
#ifndef PROFRING_OUTPUT_REPORT_WORST_H
#define PROFRING_OUTPUT_REPORT_WORST_H

#include "output/report/view.h"

void worst_put_text(struct view *view, const struct histogram *histogram);
void worst_put_json(struct view *view, const struct histogram *histogram);

/* One table, of all the view's events. */
void worst_put_csv(struct view *view);

#endif
