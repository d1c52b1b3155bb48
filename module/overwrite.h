/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PROFRING_OVERWRITE_H
#define _PROFRING_OVERWRITE_H

#include "ring.h"
#include "site.h"

/* Stands in an overwriting ring where records were that a snapshot has taken. */
struct profring_pad {
	u32 type; /* 0, which is no perf record's */
	u32 length;
};

/* Of any whole record in an overwriting ring. */
static inline size_t profring_record_length(const void *record)
{
	const struct perf_event_header *header = record;
	const struct profring_dense *dense = record;

	if (header->type & PROFRING_DENSE)
		return profring_site_length(profring_site_info(profring_dense_site(dense->info)),
					    dense);
	return header->type ? header->size : ((const struct profring_pad *)record)->length;
}

/* For a writer that has entered the ring. */
void profring_overwrite_make_room(struct profring_ring *ring, size_t length);
void profring_overwrite_reclaim(struct profring_ring *ring);
void profring_overwrite_list_whole(struct profring_ring *ring);

/* From any CPU and any context. */
void profring_overwrite_read_ends(const struct profring_ring *ring,
				  struct profring_box_state *state);
bool profring_overwrite_next_span(const struct profring_box_state *state, u64 from,
				  struct profring_span *next);

#endif /* _PROFRING_OVERWRITE_H */
