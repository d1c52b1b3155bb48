/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Closing a tracepoint's last counter waits for a grace period, and the kernel does one at a time,
 * so a session of two thousand tracepoints would take a minute to end. A process of its own holds
 * a disabled counter of each, and does that waiting after the session has gone.
 */
#ifndef PROFRING_CAPTURE_EVENTS_HOLDER_H
#define PROFRING_CAPTURE_EVENTS_HOLDER_H

#include "capture/events/plan.h"

/* Returns a descriptor whose closing ends the holder, or 0 if @plan needs none or it failed. */
int holder_start(const struct event_plan *plan);

#endif
