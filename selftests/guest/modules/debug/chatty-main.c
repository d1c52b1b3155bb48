// SPDX-License-Identifier: GPL-2.0
/* A driver that knows nothing of profring, with each kind of debug print. */
#define pr_fmt(fmt) KBUILD_MODNAME ": %s: " fmt, __func__
#define dev_fmt(fmt) "main: " fmt

#include <linux/module.h>
#include <linux/platform_device.h>

#include "chatty.h"

static struct platform_device *device;

static int evaluated;
module_param(evaluated, int, 0444);

static __always_inline void step(int n)
{
	pr_debug("step %d\n", n);
}

static int talk(const char *text, const struct kernel_param *param)
{
	struct device *dev = &device->dev;

	step(1);
	step(2);
	dev_dbg(dev, "evaluated %d, %s\n", ++evaluated, "once");
	dev_dbg(NULL, "%d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %lld\n", 1, 2, 3, 4, 5, 6,
		7, 8, 9, 10, 11, 12, 13, 14, 15, 16, -17, 1LL << 40);
	print_hex_dump_debug("row ", DUMP_PREFIX_OFFSET, 16, 1, "0123456789abcdefgh", 18, true);
	talk_of_network(dev);
	return 0;
}

/* The kernel's own pr_debug_ratelimited() takes no pr_fmt() with arguments. */
#undef pr_fmt
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

static int repeat(const char *text, const struct kernel_param *param)
{
	int n;

	for (n = 0; n < 30; n++) {
		pr_debug_ratelimited("limited %d\n", n);
		dev_dbg_ratelimited(&device->dev, "limited %d\n", n);
		pr_debug_once("first %d\n", n);
		dev_dbg_once(&device->dev, "first %d\n", n);
	}
	return 0;
}

static const struct kernel_param_ops talk_ops = { .set = talk }, repeat_ops = { .set = repeat };
module_param_cb(talk, &talk_ops, NULL, 0200);
module_param_cb(repeat, &repeat_ops, NULL, 0200);

/* The compiler would make a tail call of this print. */
static noinline void say_last(void)
{
	pr_debug("last\n");
}

static int conclude(const char *text, const struct kernel_param *param)
{
	say_last();
	return 0;
}

static const struct kernel_param_ops conclude_ops = { .set = conclude };
module_param_cb(conclude, &conclude_ops, NULL, 0200);

static int __init chatty_init(void)
{
	pr_debug("loading\n");
	device = platform_device_register_simple("chatty", 0, NULL, 0);
	return PTR_ERR_OR_ZERO(device);
}

static void __exit chatty_exit(void)
{
	platform_device_unregister(device);
}

module_init(chatty_init);
module_exit(chatty_exit);
MODULE_DESCRIPTION("An unedited driver with debug prints");
MODULE_LICENSE("GPL");
