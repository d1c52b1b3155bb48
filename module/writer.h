/* SPDX-License-Identifier: GPL-2.0 */
/* Reserving and publishing room in a ring. */
#ifndef _PROFRING_WRITER_H
#define _PROFRING_WRITER_H

#include "ring.h"
#include "source.h"

/* These three functions are for a writer that has entered the ring. */
bool profring_writer_fits(struct profring_ring *ring, u64 end);
void *profring_writer_claim(struct profring_ring *ring, size_t length, size_t spare, u64 *time);
void *profring_writer_reserve(struct profring_tap *tap, size_t length, u64 *time);

/* Enters the tap's ring and takes @length bytes; or counts a loss, leaves, and returns NULL. */
static __always_inline void *profring_writer_begin(struct profring_tap *tap, size_t length,
						   u64 *time)
{
	struct profring_cursor *cursor = tap->cursor;
	u64 end, reserved_at;
	void *record;

	if (!profring_cursor_try_enter(cursor))
		profring_cursor_enter(cursor);
	else if (profring_cursor_claim(cursor, length, &record, &end, time))
		return record;
	record = profring_writer_reserve(tap, length, &reserved_at);
	if (!record)
		profring_cursor_leave(cursor);
	*time = reserved_at;
	return record;
}

void profring_writer_publish(struct profring_cursor *cursor, u64 published);
bool profring_writer_readable(const struct profring_ring *ring);

#endif /* _PROFRING_WRITER_H */
