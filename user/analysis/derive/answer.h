/* SPDX-License-Identifier: GPL-2.0 */
/* All that one view shows: a profile's report, and whatever else the view needs worked out. */
#ifndef PROFRING_ANALYSIS_DERIVE_ANSWER_H
#define PROFRING_ANALYSIS_DERIVE_ANSWER_H

#include "analysis/derive/annotation.h"
#include "analysis/derive/diff.h"
#include "analysis/derive/process-tree.h"
#include "analysis/derive/slowdown.h"
#include "analysis/why/why.h"

/* The sort keys of the views that are of functions. */
#define FUNCTION_KEYS "dso,sym"

/* What to work out beside the report. */
enum {
	/* Only if the recording has both running and blocked time. */
	WANT_ACCOUNTS = 1 << 0,
	WANT_PROCESSES = 1 << 1,
	WANT_ANNOTATIONS = 1 << 2,
	/* Needs WANT_DIFF. */
	WANT_SLOWDOWN = 1 << 3,
	/* For a view that cannot ask again: single records, distributions and hot source lines. */
	WANT_DETAILS = 1 << 4,
	WANT_WAITS = 1 << 5,
	/* The comparison with the baseline. */
	WANT_DIFF = 1 << 6,
	/* The slow spans beside the others; and as the answer's report, the profile of their time. */
	WANT_WHY = 1 << 7,
	WANT_WHY_PROFILE = 1 << 8,
};

struct question {
	struct query query;
	unsigned int wants;
	struct annotation_options annotation;
	/* As diff_options.percent_limit. */
	double least_share;
	/* As slowdown.limit. */
	double slowdown_limit;
};

/* A part that was not wanted is zero. */
struct answer {
	struct report *report, *baseline;
	struct diff diff;
	struct slowdown slowdown;
	struct accounts accounts;
	struct process_tree processes;
	struct annotations annotations;
	/* WANT_WAITS: by state, the waits by the program's own function; NULL where there are none. */
	struct report *waits[NR_STATES];
	/* The samples of the threads that ended the worst waits, whatever the filters keep. */
	struct report *wakers;
	/* WANT_DETAILS: the reports behind the records, and behind @annotations; either may be NULL. */
	struct report *records, *addresses;
	/* WANT_DETAILS: NULL, or a report whose worst samples lie around the worst of @records. */
	struct report *around;
	VEC(const struct symbol *) hot_symbols;
	/* NULL unless WANT_WHY, or there are worst spans in a recording with waits. */
	struct why *why;
	/* The report behind @why, where that is not @report or @records. */
	struct report *spans;
	/* The WANT_* parts that it has. */
	unsigned int has;
	/* Warnings that the reports do not hold. */
	struct warnings warnings;
	struct strings strings;
};

/* @baseline is only for WANT_DIFF. Returns NULL on failure. */
struct answer *answer_ask(struct profile *profile, struct profile *baseline,
			  const struct question *question, struct error *err);
void answer_free(struct answer *answer);

/* The sample of the thread that ended @wait, one of the worst of blocked time; or NULL. */
const struct worst *answer_waker(const struct answer *answer, const struct worst *wait);

/* The integer field @name of a sample that was kept whole, or 0. */
u64 worst_number(const struct worst *worst, const char *name);

#endif
