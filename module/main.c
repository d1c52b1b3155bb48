// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>

#include "clock.h"
#include "device.h"
#include "registry.h"
#include "session.h"

static int __init profring_init(void)
{
	int err;

	profring_clock_calibrate();
	err = profring_registry_init();
	if (err)
		return err;
	err = profring_sessions_init();
	if (err)
		goto no_sessions;
	err = profring_device_init();
	if (err)
		goto no_device;
	return 0;

no_device:
	profring_sessions_exit();
no_sessions:
	profring_registry_exit();
	return err;
}

static void __exit profring_exit(void)
{
	profring_device_exit();
	profring_sessions_exit();
	profring_registry_exit();
}

module_init(profring_init);
module_exit(profring_exit);
MODULE_DESCRIPTION("Per-CPU output rings with exact loss, for drivers, counters and tracepoints");
MODULE_LICENSE("GPL");
