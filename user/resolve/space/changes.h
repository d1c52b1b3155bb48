/* SPDX-License-Identifier: GPL-2.0 */
/* Process records, kept small until all of a round or a file can be put in time order. */
#ifndef PROFRING_RESOLVE_SPACE_CHANGES_H
#define PROFRING_RESOLVE_SPACE_CHANGES_H

#include "resolve/space/mapped.h"

/* What the mappings of one file have in common. Thousands of processes map the same few. */
struct mapped_file {
	/* A mapping of it, less the process and the addresses. */
	struct mmap_record common;
	/* For map_user(). */
	struct object *object;
};

struct file_slot {
	struct mmap_record key;
	struct mapped_file *file;
};

struct space_change {
	u64 time;
	u16 type, misc;
	union {
		/* KSYMBOL too. */
		struct {
			struct mapped_file *file;
			u64 start, len, offset;
			u32 pid;
		} mmap;
		struct comm_record comm;
		struct task_record task;
	};
};

/* The time is here too, so that sorting need not look at the changes. */
struct queued_change {
	u64 time;
	const struct space_change *change;
};

struct changes {
	/* Has the recording, and pools the paths. */
	struct mapper *mapper;
	VEC(struct queued_change) queue;
	/* The last mapping of the kernel itself among them, or NULL. */
	const struct space_change *image;
	struct arena arena;
	TABLE(struct file_slot) files;
};

static inline u32 change_cpumode(const struct space_change *change)
{
	return change->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

/* As spaces_add_at(). */
bool changes_add(struct changes *changes, const struct record *record, const u64 *time);

/* Of a MMAP, MMAP2 or KSYMBOL. */
struct mmap_record change_mapping(const struct space_change *change);

/* By time, and then as they came. */
void changes_sort(struct changes *changes);
void changes_clear(struct changes *changes);

#endif
