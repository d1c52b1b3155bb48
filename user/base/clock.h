/* SPDX-License-Identifier: GPL-2.0 */
/* The time, on the clock of all records. */
#ifndef PROFRING_BASE_CLOCK_H
#define PROFRING_BASE_CLOCK_H

#include <time.h>

#include "base/types.h"

/* The clock that records are stamped with, in nanoseconds. */
static inline u64 monotonic_now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

#endif
