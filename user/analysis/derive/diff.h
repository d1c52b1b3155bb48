/* SPDX-License-Identifier: GPL-2.0 */
/* Two reports compared by name: how the total, and each function's weight and share, have changed. */
#ifndef PROFRING_ANALYSIS_DERIVE_DIFF_H
#define PROFRING_ANALYSIS_DERIVE_DIFF_H

#include "analysis/derive/row-match.h"

enum trend {
	TREND_ROSE,
	TREND_FELL,
	TREND_NOISE,
};

struct change {
	/* One for each column, and then one with no text. NULL for a comparison's total. */
	const struct cell *cells;
	struct count old, new;
	/* The weight in one input, as a mean over the inputs. */
	double old_weight, new_weight;
	/* Percentages, and the second less the first. */
	double old_share, new_share, points;
	/* Of the weight, since a gain in one function raises the share of every other. */
	enum trend verdict;
	/* Sampling could explain @points, or the weight has not changed. */
	bool noise;
	/* Another object has a function of this name. */
	bool has_namesake;
};

struct comparison {
	const struct histogram *old, *new;
	/* How many standard errors a change must pass to be more than noise. */
	double noise_limit;
	/* The events are alike, so their weights compare. Otherwise verdicts are of shares. */
	bool by_weight;
	struct change total;
	/* Rises, then falls, then noise; the largest of each first. */
	VEC(struct change) changes;
};

struct diff {
	const struct report *baseline, *report;
	/* The events that have samples in both, in the report's order. */
	VEC(struct comparison) comparisons;
	struct arena cells;
};

struct diff_options {
	/* The columns are dso and sym, and a named function is the same in a renamed object. */
	bool by_function;
	/* Changes between two shares below this are dropped. */
	double percent_limit;
};

/* Set @diff's two reports, and zero the rest. Fails if no event can be compared. */
int diff_compare(struct diff *diff, const struct diff_options *options, struct warnings *warnings,
		 struct error *err);
void diff_free(struct diff *diff);

/* @new is one of the histograms that were compared. */
const struct comparison *diff_find(const struct diff *diff, const struct histogram *new);

/* Fails, naming the worst, if a function rose, and its share by more than @points and noise. */
int diff_check(const struct diff *diff, double points, struct error *err);

/* The weight's change, in percent of the old weight, which is not 0. */
static inline double change_percent(const struct change *change)
{
	return 100 * (change->new_weight - change->old_weight) / change->old_weight;
}

/* "rose", "fell" or "noise". */
const char *change_verdict(const struct change *change);

#endif
