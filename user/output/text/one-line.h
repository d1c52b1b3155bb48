/* SPDX-License-Identifier: GPL-2.0 */
/* A single sample in one line, for the lists of the page and of the terminal browser. */
#ifndef PROFRING_OUTPUT_TEXT_ONE_LINE_H
#define PROFRING_OUTPUT_TEXT_ONE_LINE_H

#include "output/text/view.h"

/*
 * Replaces @out's text with any doubt about @kept, the functions that it waited or ran in, and its
 * fields. The text is still to be escaped.
 */
void sample_in_one_line(struct buffer *out, const struct view *view,
			const struct histogram *histogram, const struct worst *kept);

#endif
