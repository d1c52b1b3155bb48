/* SPDX-License-Identifier: GPL-2.0 */
/* What perf calls the events that every kernel knows. */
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

#endif
