/* SPDX-License-Identifier: GPL-2.0 */
/* A walk over one CPU's records in the black box, while they may be overwritten. */
#ifndef _PROFRING_WALK_H
#define _PROFRING_WALK_H

#include "overwrite.h"

/**
 * struct profring_walk - one CPU's whole records, oldest first
 * @ring: the CPU's ring
 * @state: where the records ended when the walk began
 * @at: the current record's position
 * @header: its header
 * @site: its site, or NULL once there are no more records
 * @length: its length
 */
struct profring_walk {
	const struct profring_ring *ring;
	struct profring_box_state state;
	u64 at;
	struct profring_dense header;
	const struct profring_site_info *site;
	size_t length;
};

/* From any CPU and any context. */
void profring_walk_seek(struct profring_walk *walk, u64 position);

static inline void profring_walk_begin(struct profring_walk *walk, const struct profring_ring *ring,
				       u64 position)
{
	walk->ring = ring;
	profring_overwrite_read_ends(ring, &walk->state);
	profring_walk_seek(walk, position);
}

static inline void profring_walk_next(struct profring_walk *walk)
{
	profring_walk_seek(walk, walk->at + walk->length);
}

/* Whether what has been read of the current record was not being overwritten. */
static inline bool profring_walk_intact(const struct profring_walk *walk)
{
	return profring_overwrite_oldest(walk->ring) <= walk->at;
}

#endif /* _PROFRING_WALK_H */
