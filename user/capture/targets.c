// SPDX-License-Identifier: GPL-2.0
#include "capture/targets.h"

#include <dirent.h>

#include "capture/system.h"

/* A process that never stops making threads would keep the attach going for ever. */
#define MAX_SCANS 64

struct attach {
	int (*call)(void *context, const struct found_thread *thread, struct error *err);
	void *context;
	struct pid_set seen;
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
	DIR *folder = opendir(path);
	const struct dirent *entry;

	list->len = 0;
	if (!folder)
		return;
	while ((entry = readdir(folder))) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (pid > 0)
			vec_push(list, pid);
	}
	closedir(folder);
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

/* The process of a thread, or 0 if there is no such thread. @alive is false for a zombie. */
static pid_t look_up(pid_t tid, bool *alive)
{
	struct buffer status = {};
	const char *state, *group;
	pid_t pid = 0;

	*alive = false;
	read_text(&status, "/proc/%d/status", tid);
	state = strstr(status.items, "\nState:\t");
	group = strstr(status.items, "\nTgid:\t");
	if (state && group) {
		*alive = !strchr("ZX", state[strlen("\nState:\t")]);
		pid = (pid_t)strtol(group + strlen("\nTgid:\t"), NULL, 10);
	}
	vec_free(&status);
	return pid;
}

pid_t thread_process(pid_t tid)
{
	bool alive;

	return look_up(tid, &alive);
}

/* A process lives on after its main thread. */
static bool process_alive(pid_t pid)
{
	struct pid_list threads = {};
	bool alive;

	if (look_up(pid, &alive) && !alive)
		list_threads(pid, &threads);
	for (size_t i = 0; !alive && i < threads.len; i++)
		look_up(threads.items[i], &alive);
	vec_free(&threads);
	return alive;
}

bool targets_alive(const struct session_options *options)
{
	bool alive = false;

	for (size_t i = 0; !alive && i < options->pids.len; i++)
		alive = process_alive(options->pids.items[i]);
	for (size_t i = 0; !alive && i < options->tids.len; i++)
		look_up(options->tids.items[i], &alive);
	return alive;
}

/* Returns 1 if the thread was new, 0 if not, or a negative errno. */
static int attach_thread(struct attach *attach, struct found_thread thread)
{
	int ret;

	if (!pid_set_add(&attach->seen, thread.tid))
		return 0;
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
					    (struct found_thread){ threads.items[--threads.len],
								   sampled, scan > 0 || !sampled });
			quiet = ret ? 0 : quiet;
		}
	}
	vec_free(&threads);
	return min(ret, 0);
}

static int find_processes(const struct session_options *options, struct pid_set *processes,
			  struct error *err)
{
	bool alive;

	vec_for_each(pid, &options->pids) {
		if (!process_alive(*pid))
			return error_set(err, ESRCH, "no such process: %d; check the pid with ps",
					 *pid);
		pid_set_add(processes, thread_process(*pid));
	}
	vec_for_each(tid, &options->tids) {
		pid_set_add(processes, look_up(*tid, &alive));
		if (!alive)
			return error_set(err, ESRCH, "no such thread: %d; check the tid with ps -L",
					 *tid);
	}
	return 0;
}

int targets_attach(const struct session_options *options, struct pid_set *processes,
		   int (*attach)(void *context, const struct found_thread *thread,
				 struct error *err),
		   void *context, struct error *err)
{
	struct attach state = { .call = attach, .context = context, .err = err };
	int ret = find_processes(options, processes, err);

	for (size_t i = 0; ret >= 0 && i < options->pids.len; i++)
		ret = attach_process(&state, options->pids.items[i], true);
	for (size_t i = 0; ret >= 0 && i < options->tids.len; i++)
		ret = attach_thread(&state,
				    (struct found_thread){ options->tids.items[i], true, i > 0 });
	for (size_t i = 0; ret >= 0 && i < options->tids.len; i++)
		ret = attach_process(&state, options->tids.items[i], false);
	table_free(&state.seen.pids);
	return min(ret, 0);
}
