// SPDX-License-Identifier: GPL-2.0
#include "resolve/space/changes.h"
#include "resolve/space/history.h"
#include "resolve/space/maps.h"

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

	struct changes pending;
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
	spaces->pending.mapper = &spaces->mapper;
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
	changes_clear(&spaces->pending);
	free(spaces);
}

bool spaces_add_at(struct spaces *spaces, const struct record *record, const u64 *time)
{
	return changes_add(&spaces->pending, record, time);
}

bool spaces_add(struct spaces *spaces, const struct record *record)
{
	return spaces_add_at(spaces, record, NULL);
}

bool spaces_kernel_image(struct spaces *spaces, struct map *map)
{
	struct mmap_record mmap;

	if (!spaces->pending.image)
		return false;
	mmap = change_mapping(spaces->pending.image);
	return map_kernel(&spaces->mapper, &mmap, map);
}

static void apply_mmap(struct spaces *spaces, const struct change *change)
{
	bool kernel = change->type == PERF_RECORD_KSYMBOL ||
		      change_cpumode(change) == PERF_RECORD_MISC_KERNEL;
	struct mmap_record mmap = change_mapping(change);
	const struct maps *maps;
	struct history *history;
	struct map map;
	bool wanted;

	if (change->type == PERF_RECORD_KSYMBOL)
		wanted = mmap.len && map_ksymbol(&spaces->mapper, &mmap, &map);
	else if (kernel)
		wanted = map_kernel(&spaces->mapper, &mmap, &map);
	else
		wanted = change_cpumode(change) != PERF_RECORD_MISC_GUEST_KERNEL &&
			 map_user(&spaces->mapper, &mmap, &change->mmap.file->object, &map);
	if (!wanted)
		return;
	history = kernel ? &spaces->kernel : history_of(&spaces->processes, mmap.pid);
	if (map.object->desc.kind == OBJECT_KERNEL)
		maps = maps_over(&spaces->store, history_latest(history), &map);
	else
		maps = maps_with(&spaces->store, history_latest(history), &map);
	if (maps != history_latest(history))
		history_set(history, change->time, maps);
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

void spaces_commit(struct spaces *spaces)
{
	changes_sort(&spaces->pending);
	vec_for_each(turn, &spaces->pending.queue) {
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
	changes_clear(&spaces->pending);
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
		const struct maps *maps = history_latest(history_find(&past.processes, old->pid));
		const char *comm = history_latest(old);
		struct history *thread, *process;

		if (old->exited)
			continue;
		thread = history_of(&spaces->threads, old->key);
		thread->pid = old->pid;
		history_set(thread, 0, comm ? strings_add(&spaces->comms, comm) : NULL);
		process = history_of(&spaces->processes, old->pid);
		if (!process->versions.len)
			history_set(process, 0, maps_copy(&spaces->store, maps));
	}
	free_past(&past);
}
