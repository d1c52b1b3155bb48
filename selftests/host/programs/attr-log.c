// SPDX-License-Identifier: GPL-2.0
/* For LD_PRELOAD: prints the branch filter of each attr that asks for a branch stack. */
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

long syscall(long number, ...)
{
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	const struct perf_event_attr *attr;
	void *words[6];
	va_list args;

	va_start(args, number);
	for (int i = 0; i < 6; i++)
		words[i] = va_arg(args, void *);
	va_end(args);
	attr = words[0];
	if (number == SYS_perf_event_open && attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		dprintf(STDOUT_FILENO, "branches %#llx\n", attr->branch_sample_type);
	return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
