/* SPDX-License-Identifier: GPL-2.0 */
/* A question's filters in words, for a view that is read apart from its command line. */
#ifndef PROFRING_OUTPUT_TEXT_FILTERS_H
#define PROFRING_OUTPUT_TEXT_FILTERS_H

#include "analysis/model/report.h"

/* Appends a blank and a flag for each filter but the zoom. The text is still to be escaped. */
void put_filter_flags(struct buffer *out, const struct query *query);

#endif
