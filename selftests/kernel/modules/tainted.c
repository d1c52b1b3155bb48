// SPDX-License-Identifier: GPL-2.0
/* A producer that imports nothing, so that it still loads once a test has changed its licence. */
#include <linux/module.h>
#include <linux/profring.h>

PROFRING_MODULE();
PROFRING_EVENT(never, "tainted:never", PROFRING_INT(int, n));

MODULE_DESCRIPTION("A producer for the test of taints");
MODULE_LICENSE("GPL");
