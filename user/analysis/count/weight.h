/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a sample weighs: its period; under --value, that field; under --mem-mode, its latency. Each
 * of a sample's branches weighs 1. Every count of a report is a sum of these weights.
 */
#ifndef PROFRING_ANALYSIS_COUNT_WEIGHT_H
#define PROFRING_ANALYSIS_COUNT_WEIGHT_H

#include "analysis/count/worker.h"

/* Sets the weight of @iter, which has its thread and its period, if that is not the period. */
void iter_weigh(struct hist_iter *iter);

/* Whether the samples of an event with the --value field @field, or NULL, weigh their value. */
static inline bool weighs_value(const struct plan *plan, const struct field *field)
{
	/* A span's period is its duration already. */
	if (plan->query->feed && !strcmp(plan->value.name, "duration"))
		return false;
	return plan->value.word ? strcmp(plan->value.name, "period") != 0 : field != NULL;
}

/* Warns where the weights of a merged histogram are not the sum of its values. */
void weights_check(struct report *report, const struct histogram *histogram);

#endif
