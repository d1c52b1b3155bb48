// SPDX-License-Identifier: GPL-2.0
#include "capture/options/system.h"

#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/reader.h"
#include "base/search.h"

int read_text(struct buffer *text, const char *path_format, ...)
{
	char path[PATH_MAX];
	struct reader reader;
	va_list args;
	int ret;

	va_start(args, path_format);
	vsnprintf(path, sizeof(path), path_format, args);
	va_end(args);

	text->len = 0;
	ret = reader_open(&reader, path);
	for (; !ret && reader_peek(&reader) != READER_END; reader.next = reader.end) {
		undo_if_no_memory(undo_open, &reader.fd);

		buffer_add(text, reader.next, reader.end - reader.next);
	}
	reader_close(&reader);
	buffer_text(text);
	return ret ?: -reader.error;
}

static void close_folder(void *folder)
{
	closedir(folder);
}

void list_folder(const char *path, struct words *names)
{
	DIR *folder = or_no_memory(opendir(path));
	undo_if_no_memory(close_folder, folder);
	const struct dirent *entry;

	if (!folder)
		return;
	while ((entry = readdir(folder))) {
		if (*entry->d_name != '.')
			vec_push(names, xstrdup(entry->d_name));
	}
	closedir(folder);
}

/* Adds the matches of @rest under @folder. glibc's glob() frees twice when memory runs out. */
// NOLINTNEXTLINE(misc-no-recursion): once for each part of the pattern
static void find_under(const char *folder, const char *rest, struct words *found)
{
	const char *wild = strpbrk(rest, "*?[\\"), *start, *end;
	struct words names = {};
	char *path, *part;

	start = wild ? (const char *)memrchr(rest, '/', wild - rest) ?: rest : strchr(rest, 0);
	path = xasprintf("%s%.*s", folder, (int)(start - rest), rest);
	if (!wild && !access(path, F_OK))
		vec_push(found, xstrdup(path));
	end = strchrnul(wild ?: start, '/');
	part = xstrndup(start + (*start == '/'), end - start - (*start == '/'));
	if (wild)
		list_folder(path, &names);
	vec_sort(&names, compare_strings);
	vec_for_each(name, &names) {
		char *next = xasprintf("%s/%s", path, *name);

		if (!fnmatch(part, *name, 0))
			find_under(next, end, found);
		free(next);
	}
	words_free(&names);
	free(part);
	free(path);
}

bool find_paths(const char *pattern, struct words *found)
{
	find_under("", pattern, found);
	return found->len;
}

bool proc_is_foreign(void)
{
	char self[16] = "";

	if (readlink("/proc/self", self, sizeof(self) - 1) < 0)
		return !access("/proc/1", F_OK);
	return strtol(self, NULL, 10) != getpid();
}

bool kernel_is_before(const char *version)
{
	struct utsname system;

	uname(&system);
	return strverscmp(system.release, version) < 0;
}

long kernel_setting(const char *name, long otherwise)
{
	struct buffer text = {};
	long value = otherwise;

	if (!read_text(&text, "/proc/sys/kernel/%s", name))
		value = strtol(text.items, NULL, 10);
	vec_free(&text);
	return value;
}

int system_cpus(const char *state, struct cpu_mask *mask, struct error *err)
{
	struct buffer text = {};
	int ret = read_text(&text, "/sys/devices/system/cpu/%s", state);

	if (ret)
		ret = error_set(err, -ret,
				"cannot read /sys/devices/system/cpu/%s: %m; mount sysfs", state);
	else
		ret = parse_cpus(state, text.items, mask, err);
	vec_free(&text);
	return ret;
}

u32 cpu_mask_count(const struct cpu_mask *mask)
{
	u32 count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(mask->bits); i++)
		count += __builtin_popcountll(mask->bits[i]);
	return count;
}

static int perf_event_open(struct perf_event_attr *attr, int target, int cpu, int leader,
			   unsigned long flags)
{
	long fd = syscall(SYS_perf_event_open, attr, target, cpu, leader,
			  flags | PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : (int)fd;
}

int open_counter(struct perf_event_attr *attr, pid_t tid, int cpu, int leader)
{
	return perf_event_open(attr, tid, cpu, leader, 0);
}

int open_cgroup_counter(struct perf_event_attr *attr, int cgroup_fd, int cpu, int leader)
{
	return perf_event_open(attr, cgroup_fd, cpu, leader, PERF_FLAG_PID_CGROUP);
}
