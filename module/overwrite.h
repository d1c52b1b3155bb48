/* SPDX-License-Identifier: GPL-2.0 */
/* The state and the operations of a ring whose writers overwrite its oldest records. */
#ifndef _PROFRING_OVERWRITE_H
#define _PROFRING_OVERWRITE_H

#include "ring.h"
#include "site.h"

/* Writers that are nested more deeply are not listed in struct profring_box_state's whole. */
#define PROFRING_MAX_DEPTH PROFRING_MAX_SPANS

/**
 * struct profring_overwrite - what an overwriting ring has beyond any other ring
 * @state: the ring's head and oldest record, as readers and crash dumps see them
 * @keep: the bytes of records that the ring keeps
 * @stride: how much room a writer makes at a time
 * @goal: not 0 while a writer makes room, by overwriting the records that start below this
 * @taken: snapshots have taken all records below this position
 * @overwritten_at: the time of the last record that was overwritten
 * @released: the session's count of holds when the ring's last snapshot was asked for
 * @nr_whole: the number of ranges in use in @state
 * @listing: a writer is changing those ranges
 * @began: for each depth of nesting, the head when that writer entered
 */
struct profring_overwrite {
	struct profring_box_state *state;
	size_t keep;
	size_t stride;
	u64 goal;
	u64 taken;
	u64 overwritten_at;
	unsigned int released;
	unsigned int nr_whole;
	bool listing;
	u64 began[PROFRING_MAX_DEPTH];
} ____cacheline_aligned;

/* Stands in an overwriting ring where records were that a snapshot has taken. */
struct profring_pad {
	u32 type; /* 0, which is no perf record's */
	u32 length;
};

/* The length of any whole record in an overwriting ring. */
static inline size_t profring_record_length(const void *record)
{
	const struct perf_event_header *header = record;
	const struct profring_dense *dense = record;

	if (header->type & PROFRING_DENSE)
		return profring_site_length(profring_site_info(profring_dense_site(dense->info)),
					    dense);
	return header->type ? header->size : ((const struct profring_pad *)record)->length;
}

int profring_overwrite_init(struct profring_ring *ring, size_t keep, size_t stride, gfp_t gfp);
void profring_overwrite_destroy(struct profring_ring *ring);

/* For a writer that has entered the ring. */
void profring_overwrite_make_room(struct profring_ring *ring, size_t length);
void profring_overwrite_reclaim(struct profring_ring *ring);
void profring_overwrite_list_whole(struct profring_ring *ring);

/* From any CPU; both may sleep. */
u64 profring_overwrite_stuck_goal(const struct profring_ring *ring);
int profring_overwrite_discard(struct profring_ring *ring);

/* From any CPU and any context.  A reader of the black box calls the first three in turn. */
void profring_overwrite_read_ends(const struct profring_ring *ring,
				  struct profring_box_state *state);
u64 profring_overwrite_oldest(const struct profring_ring *ring);
struct profring_box_loss profring_overwrite_loss(const struct profring_box_loss *from);
bool profring_overwrite_next_range(const struct profring_box_state *state, u64 from,
				   struct profring_span *next);

#endif /* _PROFRING_OVERWRITE_H */
