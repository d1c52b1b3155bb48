/* SPDX-License-Identifier: GPL-2.0 */
/* The direct tracepoints: the kernel's busiest, and those of drivers that use producer.mk. */
#ifndef _PROFRING_TRACEPOINT_H
#define _PROFRING_TRACEPOINT_H

#include <linux/profring_tracepoint.h>

/*
 * Without the registry's lock: registering a probe waits for CPU hotplug, and for every CPU.  After
 * a change in who has a tracepoint, profring_tracepoints_sync() brings the probes into line.
 */
int profring_tracepoint_add(struct profring_tracepoint *tracepoint);
void profring_tracepoint_remove(struct profring_tracepoint *tracepoint);
int profring_tracepoints_sync(void);

/* With the registry's lock held. */
struct profring_entry *profring_tracepoint_find(u64 id);

/* In kernel_tracepoints.c. */
int profring_kernel_tracepoints_init(void);
void profring_kernel_tracepoints_exit(void);

#endif /* _PROFRING_TRACEPOINT_H */
