/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A thread that does one job for a session whose own thread is held up elsewhere, as by a pager.
 * The two never work on the session at once.
 */
#ifndef PROFRING_CAPTURE_SESSION_STANDBY_H
#define PROFRING_CAPTURE_SESSION_STANDBY_H

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

/* Zeroed, it has no thread. */
struct standby {
	bool started;
	pthread_t thread;
	sem_t stop;
	/* Who works on the session. A lock would stay held when memory runs out. */
	int worker;
	/* It must not allocate. */
	void (*job)(void *context);
	void *context;
};

/* Has @job called five times a second. Returns 0 or a negative errno. */
int standby_start(struct standby *standby, void (*job)(void *context), void *context);
void standby_stop(struct standby *standby);

/* Keeps the job from running until the end of the present block. */
#define standby_exclude(from)                                                      \
	struct standby *excluded __attribute__((cleanup(standby_leave), unused)) = \
		standby_enter(from)

/* For standby_exclude(). The first returns NULL if the job is excluded already. */
struct standby *standby_enter(struct standby *standby);
void standby_leave(struct standby **standby);

#endif
