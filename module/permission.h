/* SPDX-License-Identifier: GPL-2.0 */
/* The checks that perf_event_open would make. */
#ifndef _PROFRING_PERMISSION_H
#define _PROFRING_PERMISSION_H

#include <linux/perf_event.h>

int profring_may_sample(const struct perf_event_attr *attr, bool all_tasks);

#endif /* _PROFRING_PERMISSION_H */
