/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the tools use of glibc 2.36 and of Linux 6.1's headers, for glibc from 2.31 on, for musl,
 * and for Linux 5.10's headers. The build includes this file in every source.
 */
#ifndef PROFRING_BASE_COMPAT_H
#define PROFRING_BASE_COMPAT_H

#include <features.h>
#include <linux/perf_event.h>

/* Of the attrs that the tools make. perf 6.1 refuses a file with larger ones than this. */
#ifdef PERF_ATTR_SIZE_VER7
#define PERF_ATTR_SIZE PERF_ATTR_SIZE_VER7
#else
#define PERF_ATTR_SIZE PERF_ATTR_SIZE_VER6
#define PERF_PMU_TYPE_SHIFT 32
#define PERF_COUNT_SW_CGROUP_SWITCHES 11
#endif

#ifndef PERF_SAMPLE_WEIGHT_TYPE
#define PERF_SAMPLE_WEIGHT_STRUCT (1U << 24)
#define PERF_SAMPLE_WEIGHT_TYPE (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT)
#define PERF_MEM_BLK_NA 1
#define PERF_MEM_BLK_SHIFT 40
#endif

#ifndef PERF_MEM_HOPS_SHIFT
#define PERF_MEM_HOPS_SHIFT 43
#define PERF_RECORD_AUX_OUTPUT_HW_ID 21
#endif

#ifdef PERF_RECORD_MISC_MMAP_BUILD_ID
#define attr_build_id(attr) ((attr)->build_id)
#else
#define PERF_RECORD_MISC_MMAP_BUILD_ID (1 << 14)
/* The flag took the lowest of the bits that were reserved. */
#define attr_build_id(attr) ((attr)->__reserved_1)
#endif

#ifdef __GLIBC__
#define GLIBC_MINOR __GLIBC_MINOR__
#else
#define GLIBC_MINOR 0
#endif

#if GLIBC_MINOR < 36

#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

#define FSOPEN_CLOEXEC 1
#define FSMOUNT_CLOEXEC 1
#define FSCONFIG_CMD_CREATE 6
#define fsopen(...) ((int)syscall(SYS_fsopen, __VA_ARGS__))
#define fsconfig(...) ((int)syscall(SYS_fsconfig, __VA_ARGS__))
#define fsmount(...) ((int)syscall(SYS_fsmount, __VA_ARGS__))

#endif
#if GLIBC_MINOR < 34

static inline int close_range(unsigned int first, unsigned int last, int flags)
{
	return (int)syscall(__NR_close_range, first, last, flags);
}

#define _Fork() ((pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0))

static inline int posix_spawn_file_actions_addclosefrom_np(posix_spawn_file_actions_t *actions,
							   int first)
{
	DIR *folder = opendir("/proc/self/fd");
	const struct dirent *entry;
	int code = 0;

	if (!folder)
		return errno;
	while (!code && (entry = readdir(folder))) {
		if (atoi(entry->d_name) >= first)
			code = posix_spawn_file_actions_addclose(actions, atoi(entry->d_name));
	}
	closedir(folder);
	return code;
}

#endif
#ifndef __GLIBC__

#include <endian.h>

#define ACCESSPERMS 0777
#define R_AARCH64_IRELATIVE 1032

#define TEMP_FAILURE_RETRY(call)                                         \
	({                                                               \
		long retried;                                            \
		while ((retried = (long)(call)) == -1 && errno == EINTR) \
			;                                                \
		retried;                                                 \
	})

/* musl's allocator has nothing to tune, and gives memory back by itself. */
#define mallopt(parameter, value) ((void)0)
#define malloc_trim(pad) ((void)0)

/* musl waits by CLOCK_REALTIME, so setting that clock changes the length of a wait under way. */
static inline struct timespec as_real_time(clockid_t clock, const struct timespec *until)
{
	struct timespec now, real;
	long ns;

	clock_gettime(clock, &now);
	clock_gettime(CLOCK_REALTIME, &real);
	ns = 1000000000 + real.tv_nsec + until->tv_nsec - now.tv_nsec;
	return (struct timespec){ real.tv_sec + until->tv_sec - now.tv_sec - 1 + ns / 1000000000,
				  ns % 1000000000 };
}

static inline int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *lock,
					 clockid_t clock, const struct timespec *until)
{
	struct timespec real = as_real_time(clock, until);

	return pthread_cond_timedwait(condition, lock, &real);
}

static inline int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *until)
{
	struct timespec real = as_real_time(clock, until);

	return sem_timedwait(semaphore, &real);
}

#endif
#endif
