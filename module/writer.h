/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PROFRING_WRITER_H
#define _PROFRING_WRITER_H

#include "ring.h"
#include "source.h"

/* All for a writer that has entered the ring. */
bool profring_writer_fits(struct profring_ring *ring, u64 end);
void *profring_writer_claim(struct profring_ring *ring, size_t length, size_t spare, u64 *time);
void *profring_writer_reserve(struct profring_tap *tap, size_t length, u64 *time);

bool profring_writer_readable(const struct profring_ring *ring);

#endif /* _PROFRING_WRITER_H */
