/* SPDX-License-Identifier: GPL-2.0 */
/* What the names, globs and filters of -e mean for events that appear or change during a session. */
#ifndef PROFRING_CAPTURE_EVENTS_PATTERNS_H
#define PROFRING_CAPTURE_EVENTS_PATTERNS_H

#include "capture/events/plan.h"

/* The module always has this event. */
#define MARKER_EVENT "user:marker"

static inline bool is_glob(const char *name)
{
	return strpbrk(name, "*?[");
}

/*
 * Replaces @event's filter; a NULL @text removes it. Returns 0, -ENOENT if the event lacks a field
 * that @text names, or -EUSAGE. A failure leaves the old filter.
 */
int planned_set_filter(struct planned *event, const char *text, struct error *err);

/* Notes a change to a running session, for the events that appear later. */
void event_plan_note(struct event_plan *plan, const char *glob, enum rule_kind kind,
		     const char *filter);

/**
 * event_plan_add_late() - append an event that a pattern has taken in, with its filter
 * @pattern: the index of that pattern
 * @described: as the module gave it, with @format
 *
 * Return: whether the event should be on.
 */
bool event_plan_add_late(struct event_plan *plan, u32 pattern,
			 const struct profring_next_event *described, const struct buffer *format);

/* At a session's end: warns of patterns and filters that met nothing, and of late tracepoints. */
void event_plan_warn_unmet(const struct event_plan *plan);

/* Warns of each module that cannot be unloaded because a glob for producers has its tracepoints. */
void event_plan_warn_pinned(const struct event_plan *plan);

#endif
