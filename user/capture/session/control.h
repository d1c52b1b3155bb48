/* SPDX-License-Identifier: GPL-2.0 */
/* --control: perf's commands, read from a FIFO or a descriptor and acknowledged to another. */
#ifndef PROFRING_CAPTURE_SESSION_CONTROL_H
#define PROFRING_CAPTURE_SESSION_CONTROL_H

#include <poll.h>

#include "capture/events/plan.h"

enum control_verb {
	CONTROL_ENABLE,
	CONTROL_DISABLE,
	CONTROL_SNAPSHOT,
	CONTROL_STOP,
	CONTROL_PING,
};

struct control {
	/* @event is the name that follows "enable" or "disable", or is empty. */
	int (*obey)(void *context, enum control_verb verb, const char *event, struct error *err);
	void *context;
	const struct event_plan *plan;

	/* 0 for none. */
	int fd, ack;
	/* What has come of the next command, and when to obey it if no more comes; or 0. */
	struct buffer line;
	u64 due;
};

/* @text is the flag's value. The caller closes @control after a failure too. */
int control_open(struct control *control, const char *text, struct error *err);
void control_close(struct control *control);

/* Obeys the commands that have come through @polled, which is taken out of the poll at its end. */
int control_serve(struct control *control, struct pollfd *polled, struct error *err);

#endif
