/* SPDX-License-Identifier: GPL-2.0 */
/* The names of events: what perf calls the generic ones, and when two names mean one event. */
#ifndef PROFRING_DECODE_PERF_EVENT_NAMES_H
#define PROFRING_DECODE_PERF_EVENT_NAMES_H

#include <linux/perf_event.h>

#include "base/buffer.h"

struct generic_event {
	char name[32];
	u32 type;
	u64 config;
};

/* The @i-th of the hardware, software and cache events. False past the last. */
bool generic_event_at(size_t i, struct generic_event *event);

/* By its name, or by one of perf's other spellings. */
bool generic_event_named(const char *name, struct generic_event *event);

/* Appends a name for @attr, with modifiers. */
void event_describe(struct buffer *name, const struct perf_event_attr *attr);

/* Whether @typed is @name: whole, without a tracepoint's system, or without perf's modifiers. */
bool event_answers_to(const char *name, const char *typed);

/*
 * An event is a name. When a driver is loaded again, its events come back under their names with
 * new numbers, and perhaps with other fields. This tells such a @later attr from the same counter
 * opened twice, which would count everything twice if it joined the @first of that name.
 */
bool event_is_reloaded(const struct perf_event_attr *first, const struct perf_event_attr *later);

#endif
