/* SPDX-License-Identifier: GPL-2.0 */
/* From the parts of spans' paths to an explanation, whose causes are told apart by their names. */
#ifndef PROFRING_ANALYSIS_WHY_EXPLAIN_H
#define PROFRING_ANALYSIS_WHY_EXPLAIN_H

#include "analysis/why/path.h"

/* Spans that were added up. No cause has two of @parts. */
struct span_sum {
	struct parts parts;
	u64 count, duration;
};

/* Gives each sample its share of its pool, and leaves the pool what its samples cannot stand for. */
void parts_share_pools(const struct critical_paths *paths, struct parts *parts);

/* The pools of both sums have been shared out. */
void explanation_build(struct explanation *explanation, const struct critical_paths *paths,
		       const struct span_sum *slow, const struct span_sum *other);
/* For explanation_build(): fills in @explanation->main. */
void explanation_find_main(struct explanation *explanation, const struct critical_paths *paths,
			   const struct span_sum *slow, const struct span_sum *other);

void explanation_free(struct explanation *explanation);

#endif
