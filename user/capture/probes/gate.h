/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Small BPF programs that keep a probe's records to one for each call. The kernel runs an event's
 * program before it gives a record to any counter, so they serve both back ends.
 *
 * An exit that a tail call leads to is also passed by calls of another function, and so only counts
 * in a frame that an entry has noted with the same return address. A loop back to the entry is
 * noted at its jump, and the entry that follows does not count.
 */
#ifndef PROFRING_CAPTURE_PROBES_GATE_H
#define PROFRING_CAPTURE_PROBES_GATE_H

#include "capture/probes/placement.h"

/* Whether the event of @role needs a program. */
bool gate_is_needed(const struct placement *placement, enum role role);

/* Fills in a descriptor for each role, or -1. Returns 0 or a negative errno. */
int gate_load(const struct placement *placement, bool kernel, int programs[NR_ROLES]);

#endif
