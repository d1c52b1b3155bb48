/* SPDX-License-Identifier: GPL-2.0 */
/* Finds when a recording lost records that a pairer would have taken. */
#ifndef PROFRING_ANALYSIS_SPAN_GAPS_H
#define PROFRING_ANALYSIS_SPAN_GAPS_H

#include "analysis/span/pairer.h"
#include "decode/perf/input.h"

/* Reads @input from where it is to its end, and tells @pairer of each gap. 0 or a negative errno. */
int gaps_find(struct pairer *pairer, struct input *input, struct error *err);

#endif
