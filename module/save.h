/* SPDX-License-Identifier: GPL-2.0 */
/* Reading the black box through the device. */
#ifndef _PROFRING_SAVE_H
#define _PROFRING_SAVE_H

#include "session.h"

/* With the session's lock held. */
int profring_box_read(struct profring_box_read *request);
int profring_save_box(struct profring_session *session, u64 parts);
ssize_t profring_save_read(struct profring_session *session, char __user *to, size_t size);
void profring_save_free(struct profring_session *session);

#endif /* _PROFRING_SAVE_H */
