// SPDX-License-Identifier: GPL-2.0
#include "lib/readiness.h"

#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

static int watch(const struct readiness *readiness, int fd)
{
	struct epoll_event event = { .events = EPOLLIN };

	return epoll_ctl(readiness->epoll, EPOLL_CTL_ADD, fd, &event) ? -errno : 0;
}

int readiness_open(struct readiness *readiness, const struct session *session)
{
	const struct pollfd *fds = NULL;
	size_t count = session ? session_fds(session, &fds) : 0;
	int ret;

	readiness->epoll = epoll_create1(EPOLL_CLOEXEC);
	if (readiness->epoll < 0)
		return -errno;
	readiness->open = true;
	readiness->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	ret = readiness->timer < 0 ? -errno : watch(readiness, readiness->timer);
	for (size_t i = 0; !ret && i < count; i++)
		ret = fds[i].fd < 0 ? 0 : watch(readiness, fds[i].fd);
	if (ret)
		readiness_close(readiness);
	readiness_set(readiness);
	return ret;
}

void readiness_close(struct readiness *readiness)
{
	if (!readiness->open)
		return;
	close(readiness->epoll);
	close(readiness->timer);
	*readiness = (struct readiness){};
}

/* Setting a timerfd also forgets that it has expired. */
static void set_timer(const struct readiness *readiness, int flags, u64 time)
{
	struct itimerspec setting = {
		.it_value = { (time_t)(time / NSEC_PER_SEC), (long)(time % NSEC_PER_SEC) },
	};

	if (readiness->open)
		timerfd_settime(readiness->timer, flags, &setting, NULL);
}

void readiness_set(struct readiness *readiness)
{
	if (!readiness->ready)
		set_timer(readiness, TFD_TIMER_ABSTIME, 1);
	readiness->ready = readiness->open;
}

void readiness_clear(struct readiness *readiness, u64 timeout)
{
	set_timer(readiness, 0, timeout);
	readiness->ready = false;
}
