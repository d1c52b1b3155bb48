/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PROFRING_SAMPLE_H
#define _PROFRING_SAMPLE_H

#include "ring.h"
#include "source.h"

/**
 * struct profring_origin - where a sample comes from
 * @ip: for the record
 * @kernel_ip: the first address of the kernel call chain; 0 if user code was running
 * @regs: a counter's registers, or NULL
 * @period: for the record
 */
struct profring_origin {
	unsigned long ip;
	unsigned long kernel_ip;
	struct pt_regs *regs;
	u64 period;
};

int profring_sample_check(struct perf_event_attr *attr, const struct perf_event_attr *asked);
int profring_sample_prepare(struct profring_ring *ring, const struct profring_source *source);
void *profring_sample_begin(struct profring_tap *tap, const struct profring_origin *origin,
			    size_t raw_size);
bool profring_sample_write(struct profring_tap *tap, const struct profring_origin *origin,
			   const void *raw, size_t raw_size);

#endif /* _PROFRING_SAMPLE_H */
