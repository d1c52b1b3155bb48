/* SPDX-License-Identifier: GPL-2.0 */
/* What to count: the options, settled against what the recording holds. */
#ifndef PROFRING_ANALYSIS_HIST_PLAN_H
#define PROFRING_ANALYSIS_HIST_PLAN_H

#include "analysis/hist/keys.h"

struct plan {
	const struct report_options *options;
	struct filter filter;
	enum report_mode mode;
	struct key keys[MAX_KEYS];
	size_t nr_keys;
	/* The keys' NEEDS_* flags and the gathering's, and a bit for each key_scope in use. */
	unsigned int needs, scopes;
	unsigned int gather, jobs;
	u32 max_stack;
	bool has_chains, inlines;
	/* Workers keep each sample's stack resolved. */
	bool follows_stacks;
	/* Some samples go no further than sample_wanted(). */
	bool screens;
	/* A sample's thread and address are all that matter. */
	bool plain;
	/* The key names as typed, which field keys point into. */
	struct words typed;
};

/* Checks all that can be checked before a recording is read. */
int plan_init(struct plan *plan, const struct report_options *options, struct error *err);

/* Settles the mode and the keys. */
int plan_settle(struct plan *plan, const struct recording *recording, const struct formats *formats,
		struct error *err);

void plan_free(struct plan *plan);

#endif
