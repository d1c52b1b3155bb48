// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>
#include <linux/profring.h>

enum verdict {
	PASS,
	DROP
};

PROFRING_EVENT(rx, "mydrv:rx", PROFRING_INT(u32, len), PROFRING_STRING(port),
	       PROFRING_ENUM(enum verdict, verdict, { PASS, "pass" }, { DROP, "drop" }));

/* In place of an interrupt: echo LENGTH >/sys/module/mydrv/parameters/receive */
static int receive(const char *text, const struct kernel_param *param)
{
	u32 len;

	if (kstrtou32(text, 0, &len))
		return -EINVAL;
	profring_emit(rx, len, "eth0", len > 1500 ? DROP : PASS);
	if (len > 9000)
		profring_trigger(&rx);
	return 0;
}

static const struct kernel_param_ops receive_ops = { .set = receive };
module_param_cb(receive, &receive_ops, NULL, 0200);

static int __init mydrv_init(void)
{
	return profring_event_register(&rx);
}

static void __exit mydrv_exit(void)
{
	profring_event_unregister(&rx);
}

module_init(mydrv_init);
module_exit(mydrv_exit);
MODULE_DESCRIPTION("A driver with a typed profring event");
MODULE_LICENSE("GPL");
