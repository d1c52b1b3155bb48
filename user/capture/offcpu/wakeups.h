/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A counter of sched_waking on each CPU, beside the ones that follow the watched threads. Those
 * see only the wake-ups that the watched threads make, and not those by other processes or by an
 * interrupt on an idle CPU. These see every wake-up of the machine, so they copy no user stack.
 */
#ifndef PROFRING_CAPTURE_OFFCPU_WAKEUPS_H
#define PROFRING_CAPTURE_OFFCPU_WAKEUPS_H

#include "capture/backend/perf.h"

/* A zeroed struct has no counters. */
struct wakeups {
	VEC(int) fds;
};

/*
 * Opens the counters, which are off, on @perf's rings of samples. Their ids are of no event.
 * @model is the attr of the watched threads' counters. Returns 0 or a negative errno.
 */
int wakeups_open(struct wakeups *wakeups, const struct perf *perf,
		 const struct perf_event_attr *model);
void wakeups_enable(const struct wakeups *wakeups, bool on);
void wakeups_close(struct wakeups *wakeups);

#endif
