/* SPDX-License-Identifier: GPL-2.0 */
/* --value's statistics, and the samples that are kept whole: the worst, and the first. */
#ifndef PROFRING_ANALYSIS_COUNT_VALUES_H
#define PROFRING_ANALYSIS_COUNT_VALUES_H

#include "analysis/count/worker.h"

/* Takes the value of a sample whose row is known and not hidden. */
void values_add(struct hist_iter *iter);

/* Offers a span that never ended to --worst, and counts it nowhere. */
void values_rank(struct hist_iter *iter);

/* Moves a worker's kept samples to @histogram, which keeps as many as the query asks for. */
void values_merge(const struct plan *plan, struct histogram *histogram,
		  struct event_counts *counts);

void sample_list_free(struct sample_list *list);

/* For row.value and histogram.value. */
void value_free(const struct sketch *value);

#endif
