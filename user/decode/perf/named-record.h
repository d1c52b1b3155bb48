/* SPDX-License-Identifier: GPL-2.0 */
/* Making the records that name threads and code, where the kernel wrote none. */
#ifndef PROFRING_DECODE_PERF_NAMED_RECORD_H
#define PROFRING_DECODE_PERF_NAMED_RECORD_H

#include "base/buffer.h"
#include "decode/perf/records.h"

/* Finding the kernel's real end takes all of kallsyms. No image is near this size. */
#define KERNEL_SPAN (256ULL << 20)

/* A record of a fixed @body and then a name. A process's @body begins with its pid and a tid. */
void put_named(struct buffer *out, u64 time, struct perf_event_header header, const void *body,
	       size_t size, const char *name, size_t len);

void put_comm(struct buffer *out, u64 time, u32 pid, u32 tid, const char *name);
void put_ksymbol(struct buffer *out, u64 time, u64 start, u32 len, u16 type, const char *name);
void put_mapping(struct buffer *out, u64 time, const struct mmap_record *mmap);

#endif
