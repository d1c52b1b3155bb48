// SPDX-License-Identifier: GPL-2.0
/* Preloaded, this makes perf_event_open refuse what Linux 5.12 and 6.0 added. */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

long syscall(long number, ...)
{
	long (*real)(long number, ...) = dlsym(RTLD_NEXT, "syscall");
	const struct perf_event_attr *attr;
	long words[6];
	va_list args;

	va_start(args, number);
	for (int i = 0; i < 6; i++)
		words[i] = va_arg(args, long);
	va_end(args);
	attr = (const void *)words[0];
	if (number == SYS_perf_event_open &&
	    (attr->read_format & PERF_FORMAT_LOST || attr->build_id)) {
		errno = EINVAL;
		return -1;
	}
	return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
