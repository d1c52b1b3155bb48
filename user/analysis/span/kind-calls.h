/* SPDX-License-Identifier: GPL-2.0 */
/* The calls of probed functions, each from its entry to the exit in the same frame. */
#ifndef PROFRING_ANALYSIS_SPAN_KIND_CALLS_H
#define PROFRING_ANALYSIS_SPAN_KIND_CALLS_H

#include "analysis/span/pairer.h"

#define SPAN_CALLS "calls"

extern const struct pair_kind call_pairs;

/* Whether @pairer is that of "--span calls", whose spans have the fields "function" and "depth". */
static inline bool pairs_call_trees(const struct pairer *pairer)
{
	return pairer->kind == &call_pairs && pairer->by_name;
}

/* Of the sample that @pairer has taken last: how many calls are under way around it. */
u32 call_depth_at(const struct pairer *pairer, const struct sample *sample);

/*
 * Marks the call of the entry that @pairer has taken last, whose span then is span.marked. False if it
 * was marked before, at the entry of another event.
 */
bool call_mark(struct pairer *pairer);

/* The function of an entry or of a span that has @format, or NULL. */
const char *call_function(const struct event_format *format, const struct sample *sample);

#endif
