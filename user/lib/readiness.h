/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The descriptor that profring_fd() gives. It is an epoll set of the session's descriptors and a
 * timer. The timer stands for records that are queued, or that lie below a ring's watermark.
 */
#ifndef PROFRING_LIB_READINESS_H
#define PROFRING_LIB_READINESS_H

#include "capture/session/session.h"

/* A zeroed struct is not open, and ignores readiness_set() and readiness_clear(). */
struct readiness {
	bool open, ready;
	int epoll, timer;
};

/* Begins readable. @session may be NULL. Returns 0 or a negative errno. */
int readiness_open(struct readiness *readiness, const struct session *session);
void readiness_close(struct readiness *readiness);

/* Keeps the descriptor readable until readiness_clear(). */
void readiness_set(struct readiness *readiness);

/* Makes the descriptor wait for the session, or for @timeout nanoseconds. */
void readiness_clear(struct readiness *readiness, u64 timeout);

#endif
