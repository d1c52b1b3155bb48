// SPDX-License-Identifier: GPL-2.0
/* The standby thread, and the turns that it takes with the session's. */
#include "capture/session/standby.h"

#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/thread.h"

#define INTERVAL (200 * NSEC_PER_MSEC)
#define RETRY_US 1000

enum {
	NOBODY,
	SESSION,
	STANDBY
};

/* Returns who was the worker, and @who becomes it if that was nobody. */
static int take_turn(struct standby *standby, int who)
{
	int before = NOBODY;

	__atomic_compare_exchange_n(&standby->worker, &before, who, false, __ATOMIC_ACQUIRE,
				    __ATOMIC_RELAXED);
	return before;
}

static void *stand_by(void *context)
{
	struct standby *standby = context;

	for (;;) {
		u64 until = monotonic_now() + INTERVAL;
		struct timespec time = { (time_t)(until / NSEC_PER_SEC),
					 (long)(until % NSEC_PER_SEC) };

		if (!sem_clockwait(&standby->stop, CLOCK_MONOTONIC, &time))
			return NULL;
		if (take_turn(standby, STANDBY) != NOBODY)
			continue;
		standby->job(standby->context);
		__atomic_store_n(&standby->worker, NOBODY, __ATOMIC_RELEASE);
	}
}

int standby_start(struct standby *standby, void (*job)(void *context), void *context)
{
	int ret;

	standby->job = job;
	standby->context = context;
	sem_init(&standby->stop, 0, 0);
	ret = thread_start(&standby->thread, stand_by, standby);
	standby->started = !ret;
	return ret;
}

void standby_stop(struct standby *standby)
{
	if (!standby->started)
		return;
	standby->started = false;
	sem_post(&standby->stop);
	pthread_join(standby->thread, NULL);
}

struct standby *standby_enter(struct standby *standby)
{
	int before;

	while ((before = take_turn(standby, SESSION)) == STANDBY)
		usleep(RETRY_US);
	return before == NOBODY ? standby : NULL;
}

void standby_leave(struct standby **standby)
{
	if (*standby)
		__atomic_store_n(&(*standby)->worker, NOBODY, __ATOMIC_RELEASE);
}
