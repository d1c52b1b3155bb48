/* SPDX-License-Identifier: GPL-2.0 */
/* What perf calls the events that every kernel knows. */
#ifndef PROFRING_DECODE_EVENT_NAMES_H
#define PROFRING_DECODE_EVENT_NAMES_H

#include "base/buffer.h"
#include "decode/format.h"

/* The name of a PERF_TYPE_HARDWARE or PERF_TYPE_SOFTWARE event; NULL past the last @config. */
const char *event_generic_name(u32 type, u64 config);

/* Appends a name for @attr, with modifiers. */
void event_describe(struct buffer *name, const struct perf_event_attr *attr);

#endif
