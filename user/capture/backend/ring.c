// SPDX-License-Identifier: GPL-2.0
#include "capture/backend/ring.h"

/* Records are aligned to 8 bytes, so a header never wraps. */
static size_t record_size(const u8 *at)
{
	return ((const struct record *)at)->size;
}

/* The bytes of the records from @at on that end within @room. */
static size_t whole_records(const u8 *at, size_t room)
{
	size_t size = 0;

	while (size < room && size + record_size(at + size) <= room)
		size += record_size(at + size);
	return size;
}

bool ring_next(struct ring *ring, struct extent *extent)
{
	size_t offset = ring->tail & (ring->size - 1), room = ring->size - offset;
	const u8 *at = ring->data + offset;

	if (ring->tail == ring->head)
		return false;
	*extent = (struct extent){ at, ring->head - ring->tail };
	if (!ring->mirrored && extent->size > room)
		extent->size = whole_records(at, room);
	if (!extent->size) {
		ring->wrapped.len = 0;
		buffer_add(&ring->wrapped, at, room);
		buffer_add(&ring->wrapped, ring->data, record_size(at) - room);
		*extent = (struct extent){ ring->wrapped.items, ring->wrapped.len };
	}
	ring->tail += extent->size;
	return true;
}
