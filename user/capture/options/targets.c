// SPDX-License-Identifier: GPL-2.0
#include "capture/options/targets.h"

#include <unistd.h>

#include "capture/options/system.h"

/* A process that never stops making threads would keep the attach going for ever. */
#define MAX_SCANS 64

/* Fields of /proc/PID/stat, and the kernel's flags for a worker and for a fork with no exec yet. */
#define STAT_FLAGS 9
#define STAT_STACK 28
#define PF_WQ_WORKER 0x20
#define PF_FORKNOEXEC 0x40

struct attach {
	int (*call)(void *context, const struct found_thread *thread, struct error *err);
	void *context;
	struct pid_set seen;
	/* For each struct found_thread. */
	bool late, optional;
	struct error *err;
};

bool pid_set_add(struct pid_set *set, pid_t pid)
{
	u32 before = set->pids.len;
	u64 key = pid;

	table_add(&set->pids, &key);
	return set->pids.len != before;
}

static void list_numbered(const char *path, struct pid_list *list)
{
	struct words names = {};

	list->len = 0;
	list_folder(path, &names);
	vec_for_each(name, &names) {
		pid_t pid = (pid_t)strtol(*name, NULL, 10);

		if (pid > 0)
			vec_push(list, pid);
	}
	words_free(&names);
}

void list_processes(struct pid_list *list)
{
	list_numbered("/proc", list);
}

void list_threads(pid_t pid, struct pid_list *list)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	list_numbered(path, list);
}

struct thread_status {
	/* 0 if there is no such thread. */
	pid_t pid, ppid;
	uid_t uid;
	/* It is no zombie; and it has memory, as the kernel's threads do not. */
	bool alive, in_user_space;
};

static const char *status_field(const struct buffer *text, const char *label)
{
	const char *line = strstr(text->items, label);

	return line ? line + strlen(label) : "";
}

static struct thread_status read_status(pid_t tid)
{
	struct thread_status status = {};
	struct buffer text = {};
	char *effective;

	read_text(&text, "/proc/%d/status", tid);
	status.pid = (pid_t)strtol(status_field(&text, "\nTgid:\t"), NULL, 10);
	status.ppid = (pid_t)strtol(status_field(&text, "\nPPid:\t"), NULL, 10);
	status.uid = strtoul(status_field(&text, "\nUid:\t"), &effective, 10);
	status.uid = strtoul(effective, NULL, 10);
	status.alive = !strchr("ZX", *status_field(&text, "\nState:\t"));
	status.in_user_space = *status_field(&text, "\nVmSize:");
	vec_free(&text);
	return status;
}

pid_t thread_process(pid_t tid)
{
	return read_status(tid).pid;
}

pid_t process_parent(pid_t pid)
{
	return read_status(pid).ppid;
}

/* The @number-th field of a process's stat file, as proc(5) counts them; or 0. */
static u64 stat_field(pid_t pid, int number)
{
	struct buffer text = {};
	const char *at;
	u64 value;

	read_text(&text, "/proc/%d/stat", pid);
	at = strrchr(text.items, ')');
	for (int i = 2; at && i < number; i++)
		at = strchr(at + 1, ' ');
	value = at ? strtoull(at, NULL, 10) : 0;
	vec_free(&text);
	return value;
}

bool thread_name(pid_t tid, struct buffer *name)
{
	if (read_text(name, "/proc/%d/comm", tid) || !name->len)
		return false;
	*vec_last(name) = 0;
	/* To a worker's name, /proc adds the work queue that it last served. A rescuer has only one. */
	if (!strncmp(name->items, "kworker/", 8) && name->items[8] != 'R' &&
	    stat_field(tid, STAT_FLAGS) & PF_WQ_WORKER)
		name->items[strcspn(name->items, "+-")] = 0;
	return true;
}

pid_t process_forked_from(pid_t pid)
{
	u64 stack = stat_field(pid, STAT_FLAGS) & PF_FORKNOEXEC ? stat_field(pid, STAT_STACK) : 0;
	pid_t parent = stack ? process_parent(pid) : 0;

	return parent && stat_field(parent, STAT_STACK) == stack ? parent : 0;
}

void list_user_processes(uid_t uid, struct pid_list *list)
{
	struct pid_list all = {};

	list_processes(&all);
	vec_for_each(pid, &all) {
		struct thread_status status = read_status(*pid);

		if (status.in_user_space && status.uid == uid && *pid != getpid())
			vec_push(list, *pid);
	}
	vec_free(&all);
}

bool process_alive(pid_t pid)
{
	struct pid_list threads = {};
	struct thread_status status = read_status(pid);
	bool alive = status.alive;

	if (status.pid && !alive)
		list_threads(pid, &threads);
	for (size_t i = 0; !alive && i < threads.len; i++)
		alive = read_status(threads.items[i]).alive;
	vec_free(&threads);
	return alive;
}

bool thread_alive(pid_t tid)
{
	return read_status(tid).alive;
}

/* Returns 1 if the thread was new, 0 if not, or a negative errno. */
static int attach_thread(struct attach *attach, struct found_thread thread)
{
	int ret;

	if (!pid_set_add(&attach->seen, thread.tid))
		return 0;
	thread.optional = attach->optional;
	ret = attach->call(attach->context, &thread, attach->err);
	return !ret || ret == -ESRCH ? 1 : ret;
}

/*
 * Events are inherited, so once every thread has them none can escape. Until then a thread that
 * lacks them may start another, and a listing can skip a thread when its neighbour exits: hence
 * two scans in a row that find nothing new.
 */
static int attach_process(struct attach *attach, pid_t pid, bool sampled)
{
	struct pid_list threads = {};
	int ret = 0, quiet = 0;

	for (int scan = 0; ret >= 0 && quiet < 2 && scan < MAX_SCANS; scan++) {
		list_threads(pid, &threads);
		quiet++;
		/* The newest thread is the likeliest to start another. */
		while (ret >= 0 && threads.len) {
			ret = attach_thread(attach,
					    (struct found_thread){
						    .tid = threads.items[--threads.len],
						    .sampled = sampled,
						    .late = attach->late || scan > 0 || !sampled });
			quiet = ret ? 0 : quiet;
		}
	}
	vec_free(&threads);
	return min(ret, 0);
}

static int find_processes(const struct session_options *options, struct pid_set *processes,
			  struct error *err)
{
	vec_for_each(pid, &options->pids) {
		if (process_alive(*pid))
			pid_set_add(processes, thread_process(*pid));
		else if (!options->by_user)
			return error_set(err, ESRCH, "no such process: %d; check the pid with ps",
					 *pid);
	}
	vec_for_each(tid, &options->tids) {
		struct thread_status status = read_status(*tid);

		if (!status.alive)
			return error_set(err, ESRCH, "no such thread: %d; check the tid with ps -L",
					 *tid);
		pid_set_add(processes, status.pid);
	}
	return 0;
}

/*
 * Each scan finds another generation, and any child that was forked before its parent had the
 * events.
 */
static int attach_descendants(struct attach *attach, struct pid_set *processes)
{
	struct pid_list all = {};
	bool found = true;
	int ret = 0;

	attach->late = attach->optional = true;
	for (int scan = 0; !ret && found && scan < MAX_SCANS; scan++) {
		list_processes(&all);
		found = false;
		for (size_t i = 0; !ret && i < all.len; i++) {
			u64 pid = all.items[i], parent;

			if (table_find(&processes->pids, &pid) || all.items[i] == getpid())
				continue;
			parent = process_parent(all.items[i]);
			if (!table_find(&processes->pids, &parent))
				continue;
			found = pid_set_add(processes, all.items[i]);
			ret = attach_process(attach, all.items[i], true);
		}
	}
	vec_free(&all);
	return ret;
}

int targets_attach(const struct session_options *options, struct pid_set *processes,
		   int (*attach)(void *context, const struct found_thread *thread,
				 struct error *err),
		   void *context, struct error *err)
{
	struct attach state = {
		.call = attach, .context = context, .optional = options->by_user, .err = err
	};
	int ret = find_processes(options, processes, err);

	for (size_t i = 0; ret >= 0 && i < options->pids.len; i++)
		ret = attach_process(&state, options->pids.items[i], true);
	if (ret >= 0 && options->follow_children)
		ret = attach_descendants(&state, processes);
	for (size_t i = 0; ret >= 0 && i < options->tids.len; i++)
		ret = attach_thread(&state, (struct found_thread){ .tid = options->tids.items[i],
								   .sampled = true,
								   .late = i > 0 });
	for (size_t i = 0; ret >= 0 && i < options->tids.len; i++)
		ret = attach_process(&state, options->tids.items[i], false);
	table_free(&state.seen.pids);
	return min(ret, 0);
}

struct target_list {
	struct pid_list *threads;
	struct pid_set processes;
};

static int note_target(void *context, const struct found_thread *thread,
		       struct error *err __maybe_unused)
{
	struct target_list *list = context;

	if (thread_alive(thread->tid) && pid_set_add(&list->processes, thread_process(thread->tid)))
		vec_push(list->threads, thread->tid);
	return 0;
}

void targets_list(const struct session_options *options, struct pid_list *threads)
{
	struct target_list list = { .threads = threads };
	struct pid_set processes = {};
	struct error later;

	targets_attach(options, &processes, note_target, &list, &later);
	table_free(&processes.pids);
	table_free(&list.processes.pids);
}
