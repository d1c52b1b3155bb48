// SPDX-License-Identifier: GPL-2.0
#include "space/history.h"
#include "space/mapped.h"
#include "space/maps.h"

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

/* A process record that waits for its turn. */
struct change {
	u64 time;
	u32 arrival;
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

struct histories {
	TABLE(struct history) by_id;
};

struct spaces {
	struct mapper mapper;
	struct map_store store;
	struct strings comms;
	/* Of comms, and of struct maps. */
	struct histories threads, processes;
	struct history kernel;

	VEC(const struct change *) pending;
	struct arena changes;
	TABLE(struct file_slot) files;
	const struct change *pending_image;
};

static struct history *history_of(struct histories *histories, u64 id)
{
	return table_add(&histories->by_id, &id);
}

static const struct history *history_find(const struct histories *histories, u64 id)
{
	return table_find(&histories->by_id, &id);
}

static void histories_free(struct histories *histories)
{
	table_for_each(history, &histories->by_id)
		vec_free(&history->versions);
	table_free(&histories->by_id);
}

struct spaces *spaces_new(const struct recording *recording, struct objects *objects)
{
	struct spaces *spaces = xcalloc(1, sizeof(*spaces));

	spaces->mapper.recording = recording;
	spaces->mapper.objects = objects;
	history_set(history_of(&spaces->threads, 0), 0, strings_add(&spaces->comms, "swapper"));
	return spaces;
}

static void free_past(struct spaces *spaces)
{
	histories_free(&spaces->threads);
	histories_free(&spaces->processes);
	vec_free(&spaces->kernel.versions);
	arena_free(&spaces->store.arena);
	strings_free(&spaces->comms);
}

void spaces_free(struct spaces *spaces)
{
	if (!spaces)
		return;
	free_past(spaces);
	mapper_free(&spaces->mapper);
	vec_free(&spaces->pending);
	table_free(&spaces->files);
	arena_free(&spaces->changes);
	free(spaces);
}

static bool is_mmap(u32 type)
{
	return type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2;
}

static u32 cpumode_of(const struct change *change)
{
	return change->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

static bool in_kernel(const struct change *change)
{
	return cpumode_of(change) == PERF_RECORD_MISC_KERNEL;
}

static void set_mapping(struct spaces *spaces, struct change *change,
			const struct mmap_record *mmap)
{
	struct mmap_record key;
	struct file_slot *slot;

	/* A key is compared as bytes, its padding too. */
	memset(&key, 0, sizeof(key));
	key.path = strings_addn(&spaces->mapper.paths, mmap->path, mmap->path_len);
	key.prot = mmap->prot;
	key.major = mmap->major;
	key.minor = mmap->minor;
	key.inode = mmap->inode;
	key.build_id = mmap->build_id;
	slot = table_add(&spaces->files, &key);
	if (!slot->file) {
		slot->file = arena_alloc(&spaces->changes, sizeof(*slot->file));
		slot->file->common = key;
	}
	change->mmap = (typeof(change->mmap)){ slot->file, mmap->start, mmap->len, mmap->offset,
					       mmap->pid };
}

static struct mmap_record mapping_of(const struct change *change)
{
	struct mmap_record mmap = change->mmap.file->common;

	mmap.pid = change->mmap.pid;
	mmap.start = change->mmap.start;
	mmap.len = change->mmap.len;
	mmap.offset = change->mmap.offset;
	return mmap;
}

static bool parse_change(struct spaces *spaces, const struct record *record, size_t size,
			 struct change *change)
{
	struct mmap_record mmap;
	struct comm_record *comm = &change->comm;
	struct ksymbol_record ksymbol;

	if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT)
		return task_parse(record, size, &change->task);
	if (record->type == PERF_RECORD_COMM) {
		if (!comm_parse(record, size, comm))
			return false;
		comm->name = arena_strndup(&spaces->changes, comm->name, comm->name_len);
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
	set_mapping(spaces, change, &mmap);
	return true;
}

bool spaces_add_at(struct spaces *spaces, const struct record *record, const u64 *time)
{
	u32 type = record->type;
	struct change *change;
	struct sample trailer;
	int size;

	if (!is_mmap(type) && type != PERF_RECORD_COMM && type != PERF_RECORD_FORK &&
	    type != PERF_RECORD_EXIT && type != PERF_RECORD_KSYMBOL)
		return true;
	size = sample_parse_trailer(spaces->mapper.recording, record, &trailer);
	change = arena_alloc(&spaces->changes, sizeof(*change));
	if (size < 0 || !parse_change(spaces, record, size, change))
		return false;
	/* Tools give the records that they make up a time of 0, or of all ones. */
	change->time = time ? *time : trailer.time == U64_MAX ? 0 : trailer.time;
	change->type = type;
	change->misc = record->misc;
	if (is_mmap(type) && in_kernel(change) && is_kernel_image(change->mmap.file->common.path))
		spaces->pending_image = change;
	change->arrival = spaces->pending.len;
	vec_push(&spaces->pending, change);
	return true;
}

bool spaces_add(struct spaces *spaces, const struct record *record)
{
	return spaces_add_at(spaces, record, NULL);
}

bool spaces_kernel_image(struct spaces *spaces, struct map *map)
{
	struct mmap_record mmap;

	if (!spaces->pending_image)
		return false;
	mmap = mapping_of(spaces->pending_image);
	return map_kernel(&spaces->mapper, &mmap, map);
}

static void set_maps(struct history *history, u64 time, const struct maps *maps)
{
	if (maps != history_latest(history))
		history_set(history, time, maps);
}

static void apply_mmap(struct spaces *spaces, const struct change *change)
{
	bool kernel = change->type == PERF_RECORD_KSYMBOL || in_kernel(change);
	struct mmap_record mmap = mapping_of(change);
	struct history *history;
	struct map map;
	bool wanted;

	if (change->type == PERF_RECORD_KSYMBOL)
		wanted = mmap.len && map_ksymbol(&spaces->mapper, &mmap, &map);
	else if (kernel)
		wanted = map_kernel(&spaces->mapper, &mmap, &map);
	else
		wanted = cpumode_of(change) != PERF_RECORD_MISC_GUEST_KERNEL &&
			 map_user(&spaces->mapper, &mmap, &change->mmap.file->object, &map);
	if (!wanted)
		return;
	history = kernel ? &spaces->kernel : history_of(&spaces->processes, mmap.pid);
	set_maps(history, change->time,
		 (map.object->desc.kind == OBJECT_KERNEL ? maps_over : maps_with)(
			 &spaces->store, history_latest(history), &map));
}

/* A thread that had no name takes its first one for its earlier samples too. */
static void name_thread(struct history *thread, u32 pid, u64 time, const char *comm)
{
	thread->pid = pid;
	history_set(thread, thread->versions.len ? time : 0, comm);
}

static void apply_comm(struct spaces *spaces, const struct change *change)
{
	struct history *thread = history_of(&spaces->threads, change->comm.tid);

	name_thread(thread, change->comm.pid, history_latest(thread) ? change->time : 0,
		    strings_add(&spaces->comms, change->comm.name));
}

static void apply_fork(struct spaces *spaces, const struct change *change)
{
	const struct task_record *task = &change->task;
	const char *comm = history_latest(history_find(&spaces->threads, task->ptid));
	struct history *parent = table_find(&spaces->processes.by_id, &(u64){ task->ppid });
	const struct maps *maps = NULL;

	name_thread(history_of(&spaces->threads, task->tid), task->pid, change->time, comm);
	if (task->pid == task->ppid || task->pid != task->tid)
		return;
	/* The flag marks a process that was running already, whose own mappings follow. */
	if (history_latest(parent) && !(change->misc & PERF_RECORD_MISC_FORK_EXEC)) {
		maps = maps_settled(&spaces->store, history_latest(parent));
		history_set(parent, 0, maps);
	}
	history_set(history_of(&spaces->processes, task->pid), change->time, maps);
}

static int by_turn(const void *left, const void *right)
{
	const struct change *a = *(const struct change *const *)left;
	const struct change *b = *(const struct change *const *)right;

	return compare(a->time, b->time) ?: compare(a->arrival, b->arrival);
}

void spaces_commit(struct spaces *spaces)
{
	vec_sort(&spaces->pending, by_turn);
	vec_for_each(turn, &spaces->pending) {
		const struct change *change = *turn;

		if (change->type == PERF_RECORD_COMM)
			apply_comm(spaces, change);
		else if (change->type == PERF_RECORD_FORK)
			apply_fork(spaces, change);
		else if (change->type == PERF_RECORD_EXIT)
			history_of(&spaces->threads, change->task.tid)->exited = true;
		else
			apply_mmap(spaces, change);
	}
	vec_free(&spaces->pending);
	spaces->pending_image = NULL;
	table_free(&spaces->files);
	arena_free(&spaces->changes);
}

void spaces_view(const struct spaces *spaces, u32 pid, u32 tid, u64 time, struct thread_view *view)
{
	view->since = 0;
	view->until = U64_MAX;
	view->comm =
		history_at(history_find(&spaces->threads, tid), time, &view->since, &view->until);
	view->user =
		history_at(history_find(&spaces->processes, pid), time, &view->since, &view->until);
	view->kernel = history_at(&spaces->kernel, time, &view->since, &view->until);
}

void spaces_trim(struct spaces *spaces)
{
	struct spaces past = *spaces;

	spaces->threads = spaces->processes = (struct histories){};
	spaces->kernel = (struct history){};
	spaces->comms = (struct strings){};
	spaces->store.arena = (struct arena){};

	history_set(&spaces->kernel, 0, maps_copy(&spaces->store, history_latest(&past.kernel)));
	table_for_each(old, &past.threads.by_id) {
		const char *comm = history_latest(old);
		struct history *thread, *process;

		if (old->exited)
			continue;
		thread = history_of(&spaces->threads, old->key);
		thread->pid = old->pid;
		history_set(thread, 0, comm ? strings_add(&spaces->comms, comm) : NULL);
		process = history_of(&spaces->processes, old->pid);
		if (!process->versions.len)
			history_set(process, 0,
				    maps_copy(&spaces->store, history_latest(history_find(
								      &past.processes, old->pid))));
	}
	free_past(&past);
}
