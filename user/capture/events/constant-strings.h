/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The strings that tracepoints give by their address alone. tracefs's printk_formats has those that
 * the kernel has marked, and none of a module's, which therefore come from its read-only data.
 */
#ifndef PROFRING_CAPTURE_EVENTS_CONSTANT_STRINGS_H
#define PROFRING_CAPTURE_EVENTS_CONSTANT_STRINGS_H

#include "base/buffer.h"
#include "base/parse.h"
#include "resolve/objects/kallsyms.h"

/* Leaves @kallsyms, which starts zeroed, empty if /proc/kallsyms cannot be read. */
void kallsyms_read_running(struct kallsyms *kallsyms);

/* The module that defines the tracepoint @event, which has no system; or NULL. The caller frees it. */
char *tracepoint_module(const struct kallsyms *kallsyms, const char *event);

/* Fills @lines as printk_formats is written. @events are the "system:event" that have such a field. */
void constant_strings_read(const struct words *events, struct buffer *lines);

#endif
