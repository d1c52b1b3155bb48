// SPDX-License-Identifier: GPL-2.0
#include "capture/options/system.h"

#include <limits.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/reader.h"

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
	for (; !ret && reader_peek(&reader) != READER_END; reader.next = reader.end)
		buffer_add(text, reader.next, reader.end - reader.next);
	reader_close(&reader);
	buffer_text(text);
	return ret ?: -reader.error;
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
