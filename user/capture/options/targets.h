/* SPDX-License-Identifier: GPL-2.0 */
/* The processes and threads that -p and -t name. */
#ifndef PROFRING_CAPTURE_OPTIONS_TARGETS_H
#define PROFRING_CAPTURE_OPTIONS_TARGETS_H

#include "base/buffer.h"
#include "base/table.h"
#include "capture/options/options.h"

struct pid_entry {
	u64 key;
};

struct pid_set {
	TABLE(struct pid_entry) pids;
};

/* False if @pid was there already. */
bool pid_set_add(struct pid_set *set, pid_t pid);

/* Puts the processes, or the threads of @pid, in place of @list's contents. */
void list_processes(struct pid_list *list);
void list_threads(pid_t pid, struct pid_list *list);

/* The process that a thread is of, or 0 if it has gone. */
pid_t thread_process(pid_t tid);

/* Whether any thread of @pid has not exited. */
bool process_alive(pid_t pid);
bool thread_alive(pid_t tid);

/* 0 if @pid has gone, or has no parent. */
pid_t process_parent(pid_t pid);

/* Puts in @name what the kernel's own records call the thread. False if that has gone. */
bool thread_name(pid_t tid, struct buffer *name);

/* The parent of @pid, if neither has called exec since the fork; else 0. */
pid_t process_forked_from(pid_t pid);

/* Adds the processes whose effective user is @uid, but for this one and the kernel's threads. */
void list_user_processes(uid_t uid, struct pid_list *list);

struct found_thread {
	pid_t tid;
	/*
	 * False for the other threads of a -t's process, which are watched only for what they map.
	 */
	bool sampled;
	/* The thread was born during the attach, and may have inherited some of the events already. */
	bool late;
	/* The user did not name it, so it may be left out, as a setuid program has to be. */
	bool optional;
};

/**
 * targets_attach() - call @attach once for each thread, those that appear meanwhile included
 * @processes: gets the processes that they belong to
 * @attach: returns 0, -ESRCH for a thread that has gone, or another error that it has described
 */
int targets_attach(const struct session_options *options, struct pid_set *processes,
		   int (*attach)(void *context, const struct found_thread *thread,
				 struct error *err),
		   void *context, struct error *err);

/* Adds a living thread of each of those processes, as a main thread that has exited has no memory. */
void targets_list(const struct session_options *options, struct pid_list *threads);

#endif
