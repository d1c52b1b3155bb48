/* SPDX-License-Identifier: GPL-2.0 */
/* When a session's events run: from its start or after -D, and as --control says. */
#ifndef PROFRING_CAPTURE_SESSION_PAUSE_H
#define PROFRING_CAPTURE_SESSION_PAUSE_H

#include "base/buffer.h"
#include "capture/session/session.h"

/* A zeroed one has no descriptors. */
struct pause {
	/* Commands come from the first, and are acknowledged to the second. 0 for none. */
	int control, ack;
	/* What has come of the next command. */
	struct buffer line;
	bool paused;
	/* The end of -D, or 0. */
	u64 resume_at;
};

/* Opens the descriptors of --control, and sets up --off-cpu. */
int pause_open(struct session *session, struct error *err);
void pause_close(struct pause *pause);

/* Starts the back ends. Under -D, their events stay off. */
int pause_start(struct session *session, struct error *err);

/* Obeys the commands that have come through @polled, and the end of -D. */
int pause_serve(struct session *session, struct pollfd *polled, struct error *err);

/* Has the next round report the waits that go on, so that a file can end with it. */
void session_cut_waits(struct session *session);

#endif
