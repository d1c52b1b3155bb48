/* SPDX-License-Identifier: GPL-2.0 */
/* The time, on the clock of all records. */
#ifndef PROFRING_BASE_CLOCK_H
#define PROFRING_BASE_CLOCK_H

#include <time.h>

#include "base/types.h"

/*
 * The clock that records are stamped with, in nanoseconds: the host's CLOCK_MONOTONIC, whatever
 * offset this process's time namespace has.
 */
u64 monotonic_now(void);

/* @time as this process's own CLOCK_MONOTONIC gives it, for a call that waits until then. */
struct timespec monotonic_deadline(u64 time);

#endif
