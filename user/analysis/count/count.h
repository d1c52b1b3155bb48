/* SPDX-License-Identifier: GPL-2.0 */
/* The second reading of an input: its samples, by as many workers as will help. */
#ifndef PROFRING_ANALYSIS_COUNT_COUNT_H
#define PROFRING_ANALYSIS_COUNT_COUNT_H

#include "analysis/count/merge.h"

/* Counts @job's input with the workers of @merge, and adds more workers if they would help. */
int count_input(struct job *job, struct merge *merge, struct error *err);

/* Counts what the query's feed, which is open, makes of @job's input. */
int count_feed(struct job *job, struct merge *merge, struct error *err);

#endif
