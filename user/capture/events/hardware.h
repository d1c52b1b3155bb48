/* SPDX-License-Identifier: GPL-2.0 */
/* Fitting a hardware event to what this machine's PMUs accept, by trying it on each kind of core. */
#ifndef PROFRING_CAPTURE_EVENTS_HARDWARE_H
#define PROFRING_CAPTURE_EVENTS_HARDWARE_H

#include "capture/events/plan.h"

/*
 * Drops exclude_guest if a PMU refuses it, settles the precision of ":P", and notes whether only
 * some cores have the event. An event that nothing makes acceptable is left for its back end to
 * refuse. @warnings may be NULL.
 *
 * Returns whether some core can sample the event.
 */
bool hardware_fit(struct planned *event, struct warnings *warnings);

/* Whether the kernel will count the event, though perhaps not sample it. */
bool hardware_counts(const struct perf_event_attr *attr);

#endif
