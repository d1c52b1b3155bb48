// SPDX-License-Identifier: GPL-2.0
/* Tells a rise between two sets of runs from noise. */
#include "analysis/derive/measure.h"

#include <math.h>

/* A normal variable exceeds this many standard deviations one time in forty. */
#define NORMAL_LIMIT 1.96
/* A true rise of this many times the noise is found about five times in six. */
#define SURE_MARGIN 1.5
#define MAX_RUNS_NEEDED 10000

/* What Student's t exceeds one time in forty. Past the table, the formula is within 1%. */
static double t_limit(size_t degrees)
{
	static const double limits[] = { 0, 12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31 };

	return degrees < ARRAY_SIZE(limits) ? limits[degrees] :
					      NORMAL_LIMIT + 2.6 / (double)degrees;
}

/* The variance of one run about its set's mean, pooled over both sets. */
static double spread(const struct measure_runs *sets)
{
	size_t degrees = sets[OLD_RUNS].values.len + sets[NEW_RUNS].values.len - NR_RUN_SETS;
	double squares = 0;

	for (const struct measure_runs *set = sets; set < sets + NR_RUN_SETS; set++)
		vec_for_each(value, &set->values)
			squares += pow(*value - set->mean, 2);
	return degrees ? squares / (double)degrees : 0;
}

/* With @old and @new runs: the larger of the least noise, and the limit of a pooled t test. */
static double noise(const struct measure_runs *sets, size_t old, size_t new)
{
	double least = sets[OLD_RUNS].least_variance / (double)old +
		       sets[NEW_RUNS].least_variance / (double)new;

	return fmax(NORMAL_LIMIT * sqrt(least),
		    t_limit(old + new - NR_RUN_SETS) *
			    sqrt(spread(sets) * (1 / (double)old + 1 / (double)new)));
}

void measure_judge(struct measure *measure, double limit)
{
	struct measure_runs *old = &measure->sets[OLD_RUNS], *new = &measure->sets[NEW_RUNS];
	u32 runs = min(old->values.len, new->values.len) + 1;

	for (struct measure_runs *set = old; set <= new; set++) {
		vec_for_each(value, &set->values)
			set->mean += *value;
		set->mean /= (double)set->values.len;
	}
	measure->percent = 100 * (new->mean - old->mean) / old->mean;
	measure->noise_percent =
		100 * noise(measure->sets, old->values.len, new->values.len) / old->mean;
	if (measure->percent <= limit)
		return;
	measure->outcome =
		measure->percent > measure->noise_percent ? OUTCOME_SLOWER : OUTCOME_UNSURE;
	if (measure->outcome == OUTCOME_SLOWER)
		return;
	while (runs < MAX_RUNS_NEEDED &&
	       SURE_MARGIN * noise(measure->sets, runs, runs) > new->mean - old->mean)
		runs++;
	measure->runs_needed = runs;
}

const char *measure_verdict(const struct measure *measure)
{
	if (fabs(measure->percent) <= measure->noise_percent)
		return "noise";
	return measure->percent > 0 ? "slower" : "faster";
}

void measure_free(struct measure *measure)
{
	vec_free(&measure->sets[OLD_RUNS].values);
	vec_free(&measure->sets[NEW_RUNS].values);
}
