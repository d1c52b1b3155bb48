/* SPDX-License-Identifier: GPL-2.0 */
/* Making a session's plan from its options. */
#ifndef PROFRING_CAPTURE_SESSION_PLANNER_H
#define PROFRING_CAPTURE_SESSION_PLANNER_H

#include "capture/events/plan.h"
#include "capture/probes/probes.h"

/* The caller frees @plan after a failure too. */
int event_plan_make(struct event_plan *plan, struct probes *probes,
		    const struct session_options *options, struct warnings *warnings,
		    struct error *err);

/* The rest is for the planner's own files. */
struct planner {
	struct event_plan *plan;
	struct probes *probes;
	const struct session_options *options;
	struct warnings *warnings;
	struct error *err;
	/* An event of the present -e's globs lacks a field of its filter, and @err names that. */
	bool misfit;
	/* The present -e's --field, and whether a probe has taken them. */
	struct words fields;
	bool probed;
};

/* Adds the events of a name or a glob, as -e does. */
int planner_add(struct planner *planner, const char *name);

/* Adds the events of --switch-events and --off-cpu, and applies the flags that shape all events. */
int planner_apply_options(struct planner *planner);

#endif
