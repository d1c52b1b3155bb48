/* SPDX-License-Identifier: GPL-2.0 */
/* Work that takes the same CPU time on any machine, however busy. */
#ifndef BURN_H
#define BURN_H

#include <time.h>

#ifndef BURN_MSEC
#define BURN_MSEC 60
#endif

static inline long burnt_msec(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* A macro, so that the time is spent in the function that says it. */
#define BURN_DOING(work)                                                   \
	for (long until = burnt_msec() + BURN_MSEC; burnt_msec() < until;) \
		for (volatile int turn = 0; turn < 50000; turn = turn + 1) \
	work

#define BURN() BURN_DOING((void)0)

#endif
