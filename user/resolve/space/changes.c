// SPDX-License-Identifier: GPL-2.0
/* Parsing process records into changes, and sorting the changes by time. */
#include "resolve/space/changes.h"

#include "base/sort.h"

static bool is_mmap(u32 type)
{
	return type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2;
}

static void set_mapping(struct changes *changes, struct space_change *change,
			const struct mmap_record *mmap)
{
	struct mmap_record key;
	struct file_slot *slot;

	/* A key is compared as bytes, its padding too. */
	memset(&key, 0, sizeof(key));
	key.path = strings_addn(&changes->mapper->paths, mmap->path, mmap->path_len);
	key.prot = mmap->prot;
	key.flags = mmap->flags;
	key.major = mmap->major;
	key.minor = mmap->minor;
	key.inode = mmap->inode;
	key.build_id = mmap->build_id;
	slot = table_add(&changes->files, &key);
	if (!slot->file) {
		slot->file = arena_alloc(&changes->arena, sizeof(*slot->file));
		slot->file->common = key;
	}
	change->mmap = (typeof(change->mmap)){ slot->file, mmap->start, mmap->len, mmap->offset,
					       mmap->pid };
}

struct mmap_record change_mapping(const struct space_change *change)
{
	struct mmap_record mmap = change->mmap.file->common;

	mmap.pid = change->mmap.pid;
	mmap.start = change->mmap.start;
	mmap.len = change->mmap.len;
	mmap.offset = change->mmap.offset;
	return mmap;
}

static bool parse_change(struct changes *changes, const struct record *record, size_t size,
			 struct space_change *change)
{
	struct mmap_record mmap;
	struct comm_record *comm = &change->comm;
	struct ksymbol_record ksymbol;

	if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT)
		return task_parse(record, size, &change->task);
	if (record->type == PERF_RECORD_COMM) {
		if (!comm_parse(record, size, comm))
			return false;
		comm->name = arena_strndup(&changes->arena, comm->name, comm->name_len);
		return true;
	}
	if (record->type == PERF_RECORD_KSYMBOL) {
		if (!ksymbol_parse(record, size, &ksymbol))
			return false;
		/* No sample falls in removed code, until other code replaces it. */
		mmap = (struct mmap_record){ .start = ksymbol.start,
					     .len = ksymbol.removed ? 0 : ksymbol.len,
					     .path = ksymbol.name,
					     .path_len = ksymbol.name_len };
	} else if (!mmap_parse(record, size, &mmap)) {
		return false;
	}
	set_mapping(changes, change, &mmap);
	return true;
}

bool changes_add(struct changes *changes, const struct record *record, const u64 *time)
{
	u32 type = record->type;
	struct space_change *change;
	struct sample trailer;
	int size;

	if (!tells_of_processes(record))
		return true;
	size = sample_parse_trailer(changes->mapper->recording, record, &trailer);
	change = arena_alloc(&changes->arena, sizeof(*change));
	if (size < 0 || !parse_change(changes, record, size, change))
		return false;
	/* Tools give the records that they make up a time of 0, or of all ones. */
	change->time = time ? *time : trailer.time == U64_MAX ? 0 : trailer.time;
	change->type = type;
	change->misc = record->misc;
	if (is_mmap(type) && change_cpumode(change) == PERF_RECORD_MISC_KERNEL &&
	    is_kernel_image(change->mmap.file->common.path))
		changes->image = change;
	vec_push(&changes->queue, { change->time, change });
	return true;
}

void changes_sort(struct changes *changes)
{
	vec_sort_by_key(&changes->queue, offsetof(struct queued_change, time), U64_MAX);
}

void changes_clear(struct changes *changes)
{
	vec_free(&changes->queue);
	table_free(&changes->files);
	arena_free(&changes->arena);
	changes->image = NULL;
}
