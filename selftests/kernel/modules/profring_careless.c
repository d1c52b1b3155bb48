// SPDX-License-Identifier: GPL-2.0
/* A producer that never unregisters its event, which has the name of one of the probe's. */
#include <linux/module.h>
#include <linux/profring.h>

PROFRING_EVENT(other, "probe:typed", PROFRING_BOOL(different));

static int __init careless_init(void)
{
	int err = profring_event_register(&other);

	profring_emit(other, true);
	return err;
}

static void __exit careless_exit(void)
{
}

module_init(careless_init);
module_exit(careless_exit);
MODULE_DESCRIPTION("A producer that leaves its event behind");
MODULE_LICENSE("GPL");
