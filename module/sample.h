/* SPDX-License-Identifier: GPL-2.0 */
/* Writing PERF_RECORD_SAMPLE. */
#ifndef _PROFRING_SAMPLE_H
#define _PROFRING_SAMPLE_H

#include "ring.h"
#include "source.h"
#include "stack.h"

int profring_sample_check(struct perf_event_attr *attr, const struct perf_event_attr *asked);
int profring_sample_prepare(struct profring_ring *ring, const struct profring_source *source);
void *profring_sample_begin(struct profring_tap *tap, const struct profring_origin *origin,
			    size_t raw_size);
bool profring_sample_write(struct profring_tap *tap, const struct profring_origin *origin,
			   const void *raw, size_t raw_size);

#endif /* _PROFRING_SAMPLE_H */
