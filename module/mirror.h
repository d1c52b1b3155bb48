/* SPDX-License-Identifier: GPL-2.0 */
/* The copy of the black box in reserved memory, and the copy that an earlier boot left. */
#ifndef _PROFRING_MIRROR_H
#define _PROFRING_MIRROR_H

#include <asm/local64.h>

#include "reserved.h"
#include "ring.h"

/* The records of writers that are nested more deeply are not mirrored. */
#define PROFRING_MIRROR_DEPTH 16

/**
 * struct profring_mirror - one CPU's part of the reserved memory
 * @open: for each depth of nesting, the record that the writer is filling, or NULL
 * @offset: of the part in the reserved memory
 * @head: the words that have been written to the log
 * @largest: the words of the largest frame
 * @named_at: @head at the last frame that had a thread's name
 * @tid: that thread
 * @comm: that name
 * @counts: the records of each event
 */
struct profring_mirror {
	const struct profring_dense *open[PROFRING_MIRROR_DEPTH];
	size_t offset;
	local64_t head;
	u64 largest;
	u64 named_at;
	pid_t tid;
	u64 comm[2];
	local64_t counts[];
};

int profring_mirror_init(void);
void profring_mirror_exit(void);

/* With the registry's lock held. */
void profring_mirror_start(void);
bool profring_mirror_is_on(void);
int profring_mirror_add_ring(struct profring_ring *ring);
void profring_mirror_add_item(const struct profring_item *item, void *unused);
void profring_mirror_give_up(const char *why);

/* Together these two empty the mirror. */
void profring_mirror_pause(void);
void profring_mirror_resume(void);

void profring_mirror_set_incident(const struct profring_box_incident *incident);

/* The previous box, whose @base is NULL if there is none. */
const struct profring_reserved *profring_mirror_previous(void);
void profring_mirror_previous_was_read(void);

/* For a writer that has reserved @record in a ring with a mirror. */
static inline void profring_mirror_open(struct profring_ring *ring, const void *record)
{
	if (ring->cursor.nest <= PROFRING_MIRROR_DEPTH)
		ring->mirror->open[ring->cursor.nest - 1] = record;
}

/* For the same writer, before it leaves the ring. */
void profring_mirror_write(struct profring_ring *ring);

#endif /* _PROFRING_MIRROR_H */
