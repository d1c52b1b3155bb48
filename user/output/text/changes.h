/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of a diff's text, which the terminal browser shows too. */
#ifndef PROFRING_OUTPUT_TEXT_CHANGES_H
#define PROFRING_OUTPUT_TEXT_CHANGES_H

#include "output/text/view.h"

/* Appends the change in total as one line, which is still to be escaped. */
void comparison_put_total(struct buffer *out, const struct view *view,
			  const struct comparison *comparison);

/* Appends the headings, and a line for each change. */
void comparison_put_table(struct view *view, const struct comparison *comparison);

#endif
