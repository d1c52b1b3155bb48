/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PROFRING_OVERWRITE_H
#define _PROFRING_OVERWRITE_H

#include <linux/minmax.h>
#include <linux/sizes.h>

#include "ring.h"

/* How much room is made at a time, and so how far the inline path runs before the next time. */
static inline size_t profring_overwrite_stride(const struct profring_ring *ring)
{
	return min_t(size_t, ring->keep / 16, SZ_4K);
}

void profring_overwrite_make_room(struct profring_ring *ring, size_t length);

/* With the session's lock held. */
int profring_overwrite_hold(struct profring_session *session);
int profring_overwrite_snapshot(struct profring_session *session,
				struct profring_snapshot *request);

#endif /* _PROFRING_OVERWRITE_H */
