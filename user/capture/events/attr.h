/* SPDX-License-Identifier: GPL-2.0 */
/* One event's perf_event_attr, from its modifiers and the session's options. */
#ifndef PROFRING_CAPTURE_EVENTS_ATTR_H
#define PROFRING_CAPTURE_EVENTS_ATTR_H

#include "capture/events/plan.h"

/* What may follow an event's name: "/period=N/" or "/freq=N/", then letters, as in ":u". */
struct modifiers {
	u64 period, frequency;
	bool user, kernel, hypervisor;
	u32 precise;
	bool precise_max;
};

/* Cuts the modifiers off @name. */
int modifiers_take(char *name, struct modifiers *modifiers, struct error *err);

/* False, with nothing changed, unless all of @letters are modifiers. */
bool modifiers_take_letters(const char *letters, struct modifiers *modifiers);

/* Fails if no attr could serve @options. */
int attr_check_options(const struct session_options *options, struct error *err);

/* Fills in the attr of @event, which has its desc. */
void attr_make(struct planned *event, const struct modifiers *modifiers,
	       const struct session_options *options, struct warnings *warnings);
void attr_exclude_kernel(struct perf_event_attr *attr);

#endif
