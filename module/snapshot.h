/* SPDX-License-Identifier: GPL-2.0 */
/* The requests that hold a flight recorder's rings and copy their records out. */
#ifndef _PROFRING_SNAPSHOT_H
#define _PROFRING_SNAPSHOT_H

#include "session.h"

/* With the session's lock held. */
int profring_snapshot_hold(struct profring_session *session);
int profring_snapshot_take(struct profring_session *session, struct profring_snapshot *request);

#endif /* _PROFRING_SNAPSHOT_H */
