/* SPDX-License-Identifier: GPL-2.0 */
/* Two reports compared by name: how each function's share of the samples has changed. */
#ifndef PROFRING_ANALYSIS_DIFF_H
#define PROFRING_ANALYSIS_DIFF_H

#include "base/strings.h"
#include "output/report/view.h"

struct change {
	struct cell cells[MAX_KEYS];
	u64 old_samples, new_samples;
	/* Percentages, and the second less the first. */
	double old_share, new_share, points;
	/* Sampling alone could explain it. */
	bool noise;
};

struct comparison {
	const struct histogram *old, *new;
	/* How many standard errors a change must pass to be more than noise. */
	double noise_limit;
	/* Rises, then falls, then noise; the largest of each first. */
	VEC(struct change) changes;
};

struct diff {
	const struct report *baseline;
	VEC(struct comparison) comparisons;
	struct strings names;
};

struct diff_options {
	/* The columns are dso and sym, and a named function is the same in any object. */
	bool by_function;
	/* Changes between two shares below this are dropped. */
	double percent_limit;
};

/**
 * diff_init() - compare @view's events with @baseline's
 *
 * Gives @view the diff, and leaves it only the events that could be compared. Fails if there are
 * none. Call diff_free() either way.
 */
int diff_init(struct diff *diff, struct view *view, const struct report *baseline,
	      const struct diff_options *options, struct error *err);
void diff_free(struct diff *diff);

/* @new is one of the view's histograms. */
const struct comparison *diff_find(const struct diff *diff, const struct histogram *new);

/* Fails, naming the worst, if a share has risen by more than @points and by more than noise. */
int diff_check(const struct view *view, double points, struct error *err);

/* Names that hold from run to run: no pid in an object's, and "[OBJECT]" for a bare address. */
const char *lasting_dso(const char *dso);
const char *lasting_name(const struct site *site, struct strings *pool);

int render_diff_text(struct view *view, struct error *err);
int render_diff_json(struct view *view, struct error *err);
int render_diff_csv(struct view *view, struct error *err);

#endif
