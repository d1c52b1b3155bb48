/* SPDX-License-Identifier: GPL-2.0 */
/* Making the LOST record that the module writes, for loss that is counted elsewhere. */
#ifndef PROFRING_DECODE_PERF_LOSS_RECORD_H
#define PROFRING_DECODE_PERF_LOSS_RECORD_H

#include "base/buffer.h"

/* Records of one event that never reached the reader. */
struct loss_gap {
	u64 count, first_time, last_time;
};

/* Appends a LOST record, timed at the gap's end. */
void put_lost(struct buffer *out, u64 id, u32 cpu, const struct loss_gap *gap);

#endif
