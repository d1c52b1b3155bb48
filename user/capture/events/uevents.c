// SPDX-License-Identifier: GPL-2.0
/* Listening to the kernel's uevents, each of which starts with "ACTION@PATH" and a NUL. */
#include "capture/events/uevents.h"

#include <errno.h>
#include <linux/netlink.h>
#include <sys/socket.h>

#include "base/alloc.h"
#include "base/vec.h"

#define KERNEL_GROUP 1
#define LOADED "add@/module/"

int uevents_open(void)
{
	struct sockaddr_nl kernel = { .nl_family = AF_NETLINK, .nl_groups = KERNEL_GROUP };
	int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK,
			NETLINK_KOBJECT_UEVENT);

	if (fd >= 0)
		(void)bind(fd, (struct sockaddr *)&kernel, sizeof(kernel));
	return fd;
}

/* A socket that has overflowed says so once, and then goes on. */
bool uevents_take(int fd, struct words *loaded)
{
	bool any = false;

	for (;;) {
		char text[128] = {};

		if (recv(fd, text, sizeof(text) - 1, 0) < 0 && errno != ENOBUFS)
			return any;
		any |= !*text || strstr(text, "@/module/");
		if (!strncmp(text, LOADED, strlen(LOADED)))
			vec_push(loaded, xstrdup(text + strlen(LOADED)));
	}
}
