/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The records, other than samples, that tell of processes and of loss. Each parser takes the
 * body's size from sample_parse_trailer(), and returns false for a malformed record. Strings lead
 * into the record, and need not be terminated.
 */
#ifndef PROFRING_DECODE_PERF_RECORDS_H
#define PROFRING_DECODE_PERF_RECORDS_H

#include "decode/perf/sample.h"

/* perf's name without PERF_RECORD_, or NULL for a private or unknown type. */
const char *record_type_name(u32 type);

static inline bool tells_of_processes(const struct record *record)
{
	return record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2 ||
	       record->type == PERF_RECORD_COMM || record->type == PERF_RECORD_FORK ||
	       record->type == PERF_RECORD_EXIT || record->type == PERF_RECORD_KSYMBOL;
}

struct mmap_record {
	u32 pid, tid;
	u64 start, len, offset;
	/* PROT_* and MAP_*. */
	u32 prot, flags;
	/* The kernel gives either a build id or these. */
	u32 major, minor;
	u64 inode;
	struct build_id build_id;
	const char *path;
	size_t path_len;
};

/* MMAP and MMAP2. */
bool mmap_parse(const struct record *record, size_t size, struct mmap_record *mmap);

struct comm_record {
	u32 pid, tid;
	bool exec;
	const char *name;
	size_t name_len;
};

bool comm_parse(const struct record *record, size_t size, struct comm_record *comm);

struct task_record {
	u32 pid, ppid, tid, ptid;
	u64 time;
};

/* FORK and EXIT. */
bool task_parse(const struct record *record, size_t size, struct task_record *task);

struct ksymbol_record {
	u64 start;
	u32 len;
	bool removed;
	const char *name;
	size_t name_len;
};

bool ksymbol_parse(const struct record *record, size_t size, struct ksymbol_record *ksymbol);

struct lost_record {
	const struct event *event;
	u64 count;
	/* The gap. Only our own LOST records know it; others have the record's time for both. */
	u64 first_time, last_time;
	/* The record is a LOST, and the LOST is one of our own. */
	bool of_ring, exact;
	/* A BPF filter dropped the samples, as it was asked to, so they are no loss. */
	bool filtered;
};

/* LOST and LOST_SAMPLES. */
bool lost_parse(const struct recording *recording, const struct record *record, size_t size,
		const struct sample *trailer, struct lost_record *lost);

#endif
