// SPDX-License-Identifier: GPL-2.0
#include "capture/offcpu/wakeups.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "capture/options/system.h"

int wakeups_open(struct wakeups *wakeups, const struct perf *perf,
		 const struct perf_event_attr *model)
{
	struct perf_event_attr attr = *model;

	attr.sample_type &= ~(u64)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
	attr.sample_regs_user = attr.sample_stack_user = attr.inherit = 0;
	attr.exclude_callchain_user = attr.disabled = 1;
	vec_for_each(cpu, &perf->cpus) {
		const struct perf_ring *ring = &cpu->lanes[LANE_SAMPLES];
		int fd;

		if (!ring->page)
			continue;
		fd = open_counter(&attr, -1, (int)cpu->cpu, -1);
		if (fd < 0)
			return fd;
		vec_push(&wakeups->fds, fd);
		if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd))
			return -errno;
	}
	return 0;
}

void wakeups_enable(const struct wakeups *wakeups, bool on)
{
	vec_for_each(fd, &wakeups->fds)
		ioctl(*fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void wakeups_close(struct wakeups *wakeups)
{
	vec_for_each(fd, &wakeups->fds)
		close(*fd);
	vec_free(&wakeups->fds);
}
