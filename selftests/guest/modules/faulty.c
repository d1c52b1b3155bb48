// SPDX-License-Identifier: GPL-2.0
/*
 * A driver with bugs, for the black box's tests. Writing a word to the parameter "fault" writes
 * faulty:bytes, and then does this:
 *
 *	trigger		profring_trigger(), on an event that is off
 *	warn		WARN()
 *	hang		a thread sleeps uninterruptibly, until the module unloads
 *	oops		a NULL pointer is followed
 */
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/profring.h>

PROFRING_MODULE();
static DEFINE_PROFRING_EVENT(bytes, "faulty:bytes");
PROFRING_EVENT(never, "faulty_off:never", PROFRING_INT(u32, n));

static struct task_struct *sleeper;

static int sleep_until_stopped(void *unused)
{
	set_current_state(TASK_UNINTERRUPTIBLE);
	while (!kthread_should_stop()) {
		schedule();
		set_current_state(TASK_UNINTERRUPTIBLE);
	}
	__set_current_state(TASK_RUNNING);
	return 0;
}

static noinline void write_bytes(void)
{
	struct profring_handle handle;

	if (!profring_output_begin(&handle, &bytes, sizeof(u32)))
		profring_output_end(&handle);
}

static noinline void follow(int *pointer)
{
	OPTIMIZER_HIDE_VAR(pointer);
	WRITE_ONCE(*pointer, 0);
}

static int set_fault(const char *text, const struct kernel_param *param)
{
	write_bytes();
	profring_printk("fault %c", *text);
	if (sysfs_streq(text, "trigger"))
		profring_trigger(&never);
	WARN(sysfs_streq(text, "warn"), "faulty was asked to warn\n");
	if (sysfs_streq(text, "hang") && !sleeper)
		sleeper = kthread_run(sleep_until_stopped, NULL, "faulty_sleeper");
	if (sysfs_streq(text, "oops"))
		follow(NULL);
	return 0;
}

static const struct kernel_param_ops fault_ops = { .set = set_fault };
module_param_cb(fault, &fault_ops, NULL, 0200);

static int __init faulty_init(void)
{
	profring_printk("faulty starts");
	return 0;
}

static void __exit faulty_exit(void)
{
	if (!IS_ERR_OR_NULL(sleeper))
		kthread_stop(sleeper);
}

module_init(faulty_init);
module_exit(faulty_exit);
MODULE_DESCRIPTION("A driver with bugs, for the tests of the black box");
MODULE_LICENSE("GPL");
