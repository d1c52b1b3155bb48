// SPDX-License-Identifier: GPL-2.0
#include "capture/events/refusal.h"

#include <sys/resource.h>
#include <unistd.h>

#include "capture/events/hardware.h"
#include "capture/options/system.h"
#include "capture/options/targets.h"

static long paranoia(void)
{
	return kernel_setting("perf_event_paranoid", 2);
}

static int refuse_setting(const char *what, const char *needs, int level, struct error *err)
{
	return error_set(
		err, EACCES,
		"no permission for %s%s: kernel.perf_event_paranoid is %ld; run as root, or run 'sudo sysctl kernel.perf_event_paranoid=%d'",
		what, needs, paranoia(), level);
}

int refuse_kernel(const char *what, struct error *err)
{
	return refuse_setting(what, ", which samples the kernel", 1, err);
}

int sampling_allowed(bool *user_only, struct error *err)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
	};
	int fd = open_counter(&attr, 0, -1, -1);

	*user_only = fd == -EACCES || fd == -EPERM;
	if (*user_only) {
		attr.exclude_kernel = attr.exclude_hv = 1;
		fd = open_counter(&attr, 0, -1, -1);
	}
	if (fd >= 0)
		return close(fd);
	if (fd == -EACCES && paranoia() > 2)
		return refuse_setting("profiling", "", 2, err);
	return error_set(
		err, -fd,
		"perf_event_open is refused (%m): it needs CONFIG_PERF_EVENTS, kernel.perf_event_paranoid at 2 or less and, in a container, CAP_PERFMON");
}

/* The kernel asks the same of whoever follows this link. */
static bool may_inspect(pid_t tid)
{
	char path[32], first;

	snprintf(path, sizeof(path), "/proc/%d/exe", tid);
	return readlink(path, &first, 1) >= 0;
}

static int refuse_access(const char *name, const struct perf_event_attr *attr, pid_t tid,
			 struct error *err)
{
	if (attr->type == PERF_TYPE_TRACEPOINT && geteuid())
		return refuse_setting(name, ", a tracepoint", -1, err);
	if (tid < 0 && geteuid())
		return refuse_setting("recording the whole system", "", 0, err);
	if (tid > 0 && geteuid() && !may_inspect(tid))
		return error_set(err, EACCES,
				 "no permission to record process %d: run as its owner, or as root",
				 thread_process(tid));
	return error_set(err, EACCES,
			 "no permission for %s: the kernel forbids it, or CAP_PERFMON is missing",
			 name);
}

static int refuse_breakpoint(int code, const char *name, struct error *err)
{
	if (code == ENOSPC)
		return error_set(err, code,
				 "no debug register is free for %s: give fewer breakpoints", name);
	return error_set(
		err, code,
		"the kernel refuses the breakpoint %s (%m): align the address to the length; x86 has no read-only one, so use rw",
		name);
}

static int refuse_hardware(int code, const char *name, const struct perf_event_attr *attr,
			   struct error *err)
{
	if (code == EOPNOTSUPP && hardware_counts(attr))
		return error_set(
			err, code,
			"this machine can count %s but not sample it, as its PMU has no overflow interrupt: use -e cpu-clock",
			name);
	if (code == ENOENT || code == EOPNOTSUPP || code == ENODEV)
		return error_set(
			err, code,
			"this machine has no hardware counter for %s: use -e cpu-clock, or see 'profring-read --list'",
			name);
	if (attr->type >= PERF_TYPE_MAX && code == EINVAL)
		return error_set(
			err, code,
			"the kernel refuses to sample %s (%m): many PMUs, such as msr, power and uncore, only count",
			name);
	return error_set(err, code, "cannot open the event %s: %m", name);
}

int refuse_counter(int code, const char *name, const struct perf_event_attr *attr, pid_t tid,
		   struct error *err)
{
	bool unsupported = code == EOPNOTSUPP || code == EINVAL;
	struct rlimit files;

	if (code == EACCES || code == EPERM)
		return refuse_access(name, attr, tid, err);
	if (code == EMFILE && !getrlimit(RLIMIT_NOFILE, &files))
		return error_set(
			err, code,
			"too many open files: each event takes one for each CPU and thread, and the hard limit is %llu; raise 'ulimit -Hn'",
			(u64)files.rlim_max);
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK && unsupported)
		return error_set(
			err, code,
			"this machine cannot record these branches for %s: -b and -j need a hardware event, on a CPU with a branch stack, which most virtual machines lack",
			name);
	if (attr->precise_ip && unsupported)
		return error_set(
			err, code,
			"this machine cannot sample %s that precisely: drop a p, or use :P", name);
	if (attr->type == PERF_TYPE_BREAKPOINT)
		return refuse_breakpoint(code, name, err);
	if (attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT)
		return refuse_hardware(code, name, attr, err);
	return error_set(err, code, "cannot open the event %s: %m", name);
}
