// SPDX-License-Identifier: GPL-2.0
/* A driver that loses a request, for "make demo". */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/profring.h>

#define SECTORS_PER_ZONE 4096

PROFRING_MODULE();
PROFRING_EVENT(submit, "myqueue:submit", PROFRING_INT(u32, id), PROFRING_INT(u64, sector),
	       PROFRING_INT(u32, count));
PROFRING_EVENT(finish, "myqueue:complete", PROFRING_INT(u32, id));

/* In place of a device, whose bug is to drop a request that crosses the end of a zone. */
static void serve(u32 id, u64 sector, u32 count)
{
	usleep_range(50, 100);
	if (sector / SECTORS_PER_ZONE == (sector + count - 1) / SECTORS_PER_ZONE)
		profring_emit(finish, id);
}

/* echo N >/sys/module/myqueue/parameters/requests */
static int run_requests(const char *text, const struct kernel_param *param)
{
	const u32 count = 24;
	u32 requests, id;

	if (kstrtou32(text, 0, &requests))
		return -EINVAL;
	for (id = 0; id < requests; id++) {
		profring_emit(submit, id, id * count, count);
		serve(id, id * count, count);
	}
	return 0;
}

static const struct kernel_param_ops requests_ops = { .set = run_requests };
module_param_cb(requests, &requests_ops, NULL, 0200);

MODULE_DESCRIPTION("A driver that loses a request");
MODULE_LICENSE("GPL");
