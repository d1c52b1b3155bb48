// SPDX-License-Identifier: GPL-2.0
/* Writes COMM, KSYMBOL and MMAP2 records, with the trailer that the module's events have. */
#include "decode/perf/named-record.h"

#include <sys/mman.h>

#include "decode/perf/processes.h"

struct mmap2_body {
	u32 pid, tid;
	u64 start, len, offset;
	union {
		struct {
			u32 major, minor;
			u64 inode, generation;
		};
		struct {
			u8 build_id_size, reserved[3];
			u8 build_id[BUILD_ID_MAX];
		};
	};
	u32 prot, flags;
};

void put_named(struct buffer *out, u64 time, struct perf_event_header header, const void *body,
	       size_t size, const char *name, size_t len)
{
	static const char zeroes[8];
	/* The pid and tid, the time, the CPU and the id. */
	u64 trailer[4] = { 0, time };
	size_t padding = 8 - len % 8;

	if (header.type == PERF_RECORD_COMM || header.type == PERF_RECORD_MMAP2)
		memcpy(trailer, body, 2 * sizeof(u32));
	header.size = sizeof(header) + size + len + padding + sizeof(trailer);
	buffer_add(out, &header, sizeof(header));
	buffer_add(out, body, size);
	buffer_add(out, name, len);
	buffer_add(out, zeroes, padding);
	buffer_add(out, trailer, sizeof(trailer));
}

void put_comm(struct buffer *out, u64 time, u32 pid, u32 tid, const char *name)
{
	u32 body[] = { pid, tid };

	put_named(out, time, (struct perf_event_header){ .type = PERF_RECORD_COMM }, body,
		  sizeof(body), name, strnlen(name, COMM_SIZE - 1));
}

void put_ksymbol(struct buffer *out, u64 time, u64 start, u32 len, u16 type, const char *name)
{
	struct {
		u64 start;
		u32 len;
		u16 type, flags;
	} body = { start, len, type, 0 };

	put_named(out, time, (struct perf_event_header){ .type = PERF_RECORD_KSYMBOL }, &body,
		  sizeof(body), name, strlen(name));
}

void put_mapping(struct buffer *out, u64 time, const struct mmap_record *mmap)
{
	struct perf_event_header header = {
		.type = PERF_RECORD_MMAP2,
		.misc = mmap->pid == HOST_PID ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
	};
	struct mmap2_body body = {
		.pid = mmap->pid,
		.tid = mmap->tid,
		.start = mmap->start,
		.len = mmap->len,
		.offset = mmap->offset,
		.prot = mmap->prot,
		.flags = mmap->flags,
	};

	if (!(mmap->prot & PROT_EXEC))
		header.misc |= PERF_RECORD_MISC_MMAP_DATA;
	if (mmap->build_id.size) {
		header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
		body.build_id_size = mmap->build_id.size;
		memcpy(body.build_id, mmap->build_id.bytes, mmap->build_id.size);
	} else {
		body.major = mmap->major;
		body.minor = mmap->minor;
		body.inode = mmap->inode;
	}
	put_named(out, time, header, &body, sizeof(body), mmap->path, mmap->path_len);
}
