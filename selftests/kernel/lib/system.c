// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "lib/system.h"

void fail(const char *file, int line, const char *condition)
{
	fprintf(stderr, "# %s:%d: not so: %s (errno %d)\n", file, line, condition, errno);
	abort();
}

int call(int fd, unsigned long command, const void *argument)
{
	int result = ioctl(fd, command, argument);

	return result < 0 ? -errno : result;
}

int write_text(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY), result;

	if (fd < 0)
		return -errno;
	result = write(fd, text, strlen(text)) < 0 ? -errno : 0;
	close(fd);
	return result;
}

/* The number that follows the first @after in a small file. */
long read_number(const char *path, const char *after)
{
	char text[16384] = "";
	int fd = open(path, O_RDONLY);
	const char *at;

	REQUIRE(fd >= 0 && read(fd, text, sizeof(text) - 1) > 0);
	close(fd);
	at = strstr(text, after);
	REQUIRE(at);
	return strtol(at + strlen(after), NULL, 0);
}

int load_module_with(const char *name, const char *parameters)
{
	char path[128];
	int fd, result;

	snprintf(path, sizeof(path), "/modules/%s.ko", name);
	fd = open(path, O_RDONLY);
	REQUIRE(fd >= 0);
	result = syscall(SYS_finit_module, fd, parameters, 0) ? -errno : 0;
	close(fd);
	return result;
}

int load_module(const char *name)
{
	return load_module_with(name, "");
}

int unload_module(const char *name)
{
	return syscall(SYS_delete_module, name, O_NONBLOCK) ? -errno : 0;
}

__u64 now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000 * MSEC + time.tv_nsec;
}

void pin(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	REQUIRE(!sched_setaffinity(0, sizeof(set), &set));
}

void set_online(int cpu, bool online)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online", cpu);
	REQUIRE(!write_text(path, online ? "1" : "0"));
}

bool child_succeeded(int pid)
{
	int status;

	return waitpid(pid, &status, 0) == pid && status == 0;
}

/* Loading takes long under emulation, so tests share the module until one unloads it. */
void probe_load(void)
{
	if (access(PROBE_DEVICE, F_OK))
		REQUIRE(!load_module("profring_probe"));
	REQUIRE(!probe_with(PROBE_FLOOD, false));
}

void probe_unload(void)
{
	REQUIRE(!unload_module("profring_probe"));
}

/* The device is open only for the call, so that the module can be unloaded at any time. */
int probe(unsigned long command, const void *argument)
{
	int fd = open(PROBE_DEVICE, O_RDWR), result;

	REQUIRE(fd >= 0);
	result = call(fd, command, argument);
	close(fd);
	return result;
}

int probe_with(unsigned long command, unsigned long argument)
{
	return probe(command, (void *)argument);
}

int probe_write(enum probe_event event, size_t size, size_t count)
{
	return probe(PROBE_WRITE,
		     &(struct probe_write){ .event = event, .size = size, .count = count });
}
