/* SPDX-License-Identifier: GPL-2.0 */
/* Events that are defined in tracefs for one session, and removed even if the recorder is killed. */
#ifndef PROFRING_CAPTURE_PROBES_DYNAMIC_EVENTS_H
#define PROFRING_CAPTURE_PROBES_DYNAMIC_EVENTS_H

#include "capture/events/lookup.h"
#include "base/parse.h"

struct dynamic_events {
	int tracefs, cleaner;
	/* "SYSTEM/EVENT" of each. */
	struct words defined;
};

/* The caller closes @events after a failure too. */
int dynamic_events_open(struct dynamic_events *events, struct error *err);
/* Removes the events, once their counters have been closed. */
void dynamic_events_close(struct dynamic_events *events);

/* Chooses the "SYSTEM/EVENT" of a new event, after @function. It lives as long as @events. */
const char *dynamic_event_name(struct dynamic_events *events, const char *function);

/*
 * Adds a site to @event. @kind is "p" or "r", and @rest the site and its arguments. Returns 0, or
 * a negative errno with the kernel's own reason in @reason.
 */
int dynamic_event_add(const struct dynamic_events *events, const char *event, const char *kind,
		      const char *rest, struct buffer *reason);

/* Adds the tracepoint that @event is to @descs. */
int dynamic_event_describe(const char *event, struct event_descs *descs, struct error *err);

struct kprobe_counts {
	/* How often the kernel has run the handler of a site, and how often it could not. */
	u64 hits, misses;
	/* With more than the event has, the counts include those of another system's namesake. */
	size_t sites;
};

struct kprobe_counts dynamic_event_counts(const struct dynamic_events *events, const char *event);

#endif
