// SPDX-License-Identifier: GPL-2.0
/* Writes a LOST record in the module's form. */
#include "decode/perf/loss-record.h"

#include <linux/profring_abi.h>

void put_lost(struct buffer *out, u64 id, u32 cpu, const struct loss_gap *gap)
{
	struct profring_lost lost = {
		.header = { .type = PERF_RECORD_LOST, .size = sizeof(lost) },
		.id = id,
		.lost = gap->count,
		.first_time = gap->first_time,
		.last_time = gap->last_time,
		.time = gap->last_time,
		.cpu = cpu,
		.identifier = id,
	};

	buffer_add(out, &lost, sizeof(lost));
}
