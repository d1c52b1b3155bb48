/* SPDX-License-Identifier: GPL-2.0 */
/* The second reading of an input: its samples, by as many workers as will help. */
#ifndef PROFRING_ANALYSIS_HIST_COUNT_H
#define PROFRING_ANALYSIS_HIST_COUNT_H

#include "analysis/hist/merge.h"

/* Adds the workers to @merge, and their totals to its report. */
int count_samples(struct job *job, struct merge *merge, struct error *err);

#endif
