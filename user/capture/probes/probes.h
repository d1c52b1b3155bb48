/* SPDX-License-Identifier: GPL-2.0 */
/*
 * kprobe:FUNC, kretprobe:FUNC, uprobe:PATH:FUNC and uretprobe:PATH:FUNC, as tracepoints that are
 * defined for one session.
 *
 * perf's own kprobe and uprobe PMUs would go with their descriptors, but they give no arguments,
 * and a child cannot inherit them: the kernel reads the name again, from the child's memory.
 */
#ifndef PROFRING_CAPTURE_PROBES_PROBES_H
#define PROFRING_CAPTURE_PROBES_PROBES_H

#include "capture/events/lookup.h"

struct probes;

bool is_probe(const char *name);

/* Defines the probe @name, and adds its tracepoint to @descs. *@probes starts as NULL. */
int probes_add(struct probes **probes, const char *name, struct event_descs *descs,
	       struct error *err);

/* Removes the probes, once their counters have been closed. Accepts NULL. */
void probes_free(struct probes *probes);

#endif
