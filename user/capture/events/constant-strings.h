/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The strings that tracepoints give by their address alone. tracefs's printk_formats has those that
 * the kernel has marked, and none of a module's, which therefore come from its read-only data.
 */
#ifndef PROFRING_CAPTURE_EVENTS_CONSTANT_STRINGS_H
#define PROFRING_CAPTURE_EVENTS_CONSTANT_STRINGS_H

#include "base/buffer.h"
#include "base/parse.h"

/* Fills @lines as printk_formats is written. @events are the "system:event" that have such a field. */
void constant_strings_read(const struct words *events, struct buffer *lines);

#endif
