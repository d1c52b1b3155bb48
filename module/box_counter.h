/* SPDX-License-Identifier: GPL-2.0 */
/* The black box's tracepoints that are not direct, and so come through kernel counters. */
#ifndef _PROFRING_BOX_COUNTER_H
#define _PROFRING_BOX_COUNTER_H

int profring_box_counters_init(void);
void profring_box_counters_exit(void);

/* Without the registry's lock.  Brings the counters into line with blackbox=. */
void profring_box_counters_sync(void);

#endif /* _PROFRING_BOX_COUNTER_H */
