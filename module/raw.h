/* SPDX-License-Identifier: GPL-2.0 */
/* A sample with raw data and no other option: the layout of readers that ask for no dense records. */
#ifndef _PROFRING_RAW_H
#define _PROFRING_RAW_H

#include <linux/profring_cursor.h>

struct profring_raw_sample {
	struct profring_sample sample;
	u32 size;
	u8 data[];
};

#define PROFRING_RAW_OFFSET offsetof(struct profring_raw_sample, data)

static __always_inline size_t profring_raw_length(size_t size)
{
	return ALIGN(PROFRING_RAW_OFFSET + size, sizeof(u64));
}

/* Writes all of the sample but its raw data, and returns the place for that. */
static __always_inline void *profring_raw_fill(struct profring_raw_sample *record, size_t length,
					       u64 id, unsigned long ip, u64 ids, u64 time, u64 cpu)
{
	*(u64 *)((void *)record + length - sizeof(u64)) = 0;
	/* One store each, where the compiler would make several.  Both ports are little-endian. */
	*(u64 *)&record->sample.header =
		PERF_RECORD_SAMPLE | (u64)PERF_RECORD_MISC_KERNEL << 32 | (u64)length << 48;
	*(u64 *)&record->sample.pid = rol64(ids, 32);
	*(u64 *)&record->sample.cpu = cpu;
	record->sample.id = id;
	record->sample.ip = ip;
	record->sample.time = time;
	record->size = length - PROFRING_RAW_OFFSET;
	return record->data;
}

#endif /* _PROFRING_RAW_H */
