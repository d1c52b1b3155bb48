// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>
#include <linux/profring.h>

enum verdict {
	PASS,
	DROP
};

PROFRING_MODULE();
PROFRING_EVENT(rx, "mydrv:rx", PROFRING_INT(u32, len), PROFRING_STRING(port),
	       PROFRING_ENUM(enum verdict, verdict, { PASS, "pass" }, { DROP, "drop" }));

/* In place of an interrupt: echo LENGTH >/sys/module/mydrv/parameters/receive */
static int receive(const char *text, const struct kernel_param *param)
{
	u32 len;

	if (kstrtou32(text, 0, &len))
		return -EINVAL;
	profring_emit(rx, len, "eth0", len > 1500 ? DROP : PASS);
	if (len > 9000) {
		profring_printk("%u bytes on %s, status %#x", len, "eth0", 0x8002);
		profring_trigger(&rx);
	}
	return 0;
}

/* In place of a bug, for a throwaway guest: echo 1 >/sys/module/mydrv/parameters/crash */
static int crash(const char *text, const struct kernel_param *param)
{
	panic("mydrv: the receive ring is corrupt");
}

static const struct kernel_param_ops receive_ops = { .set = receive }, crash_ops = { .set = crash };
module_param_cb(receive, &receive_ops, NULL, 0200);
module_param_cb(crash, &crash_ops, NULL, 0200);

MODULE_DESCRIPTION("A driver with a typed profring event");
MODULE_LICENSE("GPL");
