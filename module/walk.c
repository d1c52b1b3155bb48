// SPDX-License-Identifier: GPL-2.0
/* Finds the whole records of the black box, with no lock, and with no trust in their headers. */
#include "walk.h"

/* Moves to the first whole record at or after @position, which is where a record starts. */
void profring_walk_seek(struct profring_walk *walk, u64 position)
{
	const struct profring_ring *ring = walk->ring;
	struct profring_span range;

	for (walk->at = position;;) {
		const struct profring_dense *record;

		walk->at = max(walk->at, profring_overwrite_oldest(ring));
		if (!profring_overwrite_next_range(&walk->state, walk->at, &range))
			break;
		walk->at = range.start;
		record = profring_ring_at(ring, range.start);
		walk->header = *record;
		if (!profring_walk_intact(walk))
			continue;
		/* A driver may have written past its record, and that may be the fault. */
		walk->site = profring_site_find(profring_dense_site(walk->header.info));
		if (!(walk->header.info & PROFRING_DENSE) || !walk->site) {
			walk->at = range.end;
			continue;
		}
		walk->length = profring_site_length(walk->site, record);
		if (!profring_walk_intact(walk))
			continue;
		if (walk->length <= min_t(u64, range.end - range.start, ring->size))
			return;
		walk->at = range.end;
	}
	walk->site = NULL;
}
