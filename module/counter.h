/* SPDX-License-Identifier: GPL-2.0 */
/* Events that the kernel's perf counters deliver. */
#ifndef _PROFRING_COUNTER_H
#define _PROFRING_COUNTER_H

#include "source.h"

int profring_counter_check(struct perf_event_attr *attr, const struct perf_event_attr *asked);

/* With the session's lock held. */
int profring_counter_attach(struct profring_source *source, pid_t tid);
int profring_counter_cover_cpus(struct profring_source *source);
void profring_counter_release(struct profring_source *source);

#endif /* _PROFRING_COUNTER_H */
