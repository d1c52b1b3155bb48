// SPDX-License-Identifier: GPL-2.0
/*
 * An example producer.  Ten times a second it writes a typed event and an untyped one.  Writing N
 * to /sys/module/profring_demo/parameters/burst writes N of each at once, which can fill a ring.
 */
#include <linux/module.h>
#include <linux/profring.h>
#include <linux/timer.h>

#define INTERVAL (HZ / 10)

PROFRING_MODULE();
PROFRING_EVENT(tick, "demo:tick", PROFRING_INT(u64, seq), PROFRING_STRING(cause));
static DEFINE_PROFRING_EVENT(blob, "demo:blob");

static struct timer_list timer;
static atomic64_t count;

static void produce(const char *cause)
{
	u64 seq = atomic64_inc_return(&count);
	struct profring_handle handle;

	profring_emit(tick, seq, cause);

	if (!profring_output_begin(&handle, &blob, sizeof(seq))) {
		profring_output_copy(&handle, &seq, sizeof(seq));
		profring_output_end(&handle);
	}
}

static void on_timer(struct timer_list *unused)
{
	produce("timer");
	mod_timer(&timer, jiffies + INTERVAL);
}

static int set_burst(const char *text, const struct kernel_param *param)
{
	unsigned int size;
	int err = kstrtouint(text, 0, &size);

	for (unsigned int i = 0; !err && i < size; i++) {
		produce("burst");
		cond_resched();
	}
	return err;
}

static const struct kernel_param_ops burst_ops = { .set = set_burst };
module_param_cb(burst, &burst_ops, NULL, 0200);
MODULE_PARM_DESC(burst, "write this many records of each event now");

static int __init demo_init(void)
{
	timer_setup(&timer, on_timer, 0);
	mod_timer(&timer, jiffies + INTERVAL);
	return 0;
}

static void __exit demo_exit(void)
{
	timer_delete_sync(&timer);
}

module_init(demo_init);
module_exit(demo_exit);
MODULE_DESCRIPTION("An example profring producer");
MODULE_LICENSE("GPL");
