/* SPDX-License-Identifier: GPL-2.0 */
/* Small files of /proc and /sys, and the one system call that libc lacks. */
#ifndef PROFRING_CAPTURE_OPTIONS_SYSTEM_H
#define PROFRING_CAPTURE_OPTIONS_SYSTEM_H

#include <linux/perf_event.h>
#include <sys/types.h>

#include "base/buffer.h"
#include "base/parse.h"

/* Puts the whole file in place of @text's contents. Returns 0 or a negative errno. */
int read_text(struct buffer *text, const char *path_format, ...) __printf(2, 3);

/* Puts the paths that match the glob @pattern in the empty @found, in order. False if none does. */
bool find_paths(const char *pattern, struct words *found);

/* The value of /proc/sys/kernel/@name, or @otherwise. */
long kernel_setting(const char *name, long otherwise);

/* Whether the running kernel is older than a @version such as "6.1". */
bool kernel_is_before(const char *version);

/* Adds the CPUs that are "online" or "present". */
int system_cpus(const char *state, struct cpu_mask *mask, struct error *err);
u32 cpu_mask_count(const struct cpu_mask *mask);

/* Returns a descriptor that is closed on exec, or a negative errno. */
int open_counter(struct perf_event_attr *attr, pid_t tid, int cpu, int leader);
int open_cgroup_counter(struct perf_event_attr *attr, int cgroup_fd, int cpu, int leader);

/* Adds the names in the folder @path, but for those that begin with a dot. */
void list_folder(const char *path, struct words *names);

/* Whether /proc is that of another pid namespace, so that its numbers are not ours. */
bool proc_is_foreign(void);

#endif
