// SPDX-License-Identifier: GPL-2.0
/*
 * Puts the current task into states that the test guests cannot reach for real.  Writing "vcpu" or
 * "worker" to the parameter "state" spins as a task that runs a KVM guest, or as a vhost worker.
 * "entry" fails unless registers that are half saved are told from whole ones.
 */
#include <linux/module.h>

#include "../../../module/compat.h"

/* The tests judge the samples in this function, so the flags are set for all of it. */
static noinline void spin_with_flags(void)
{
	unsigned long end = jiffies + HZ / 2;

	while (time_before(jiffies, end))
		barrier();
}

static int pretend(unsigned int flags)
{
	/* A switch of tasks would not save the FPU registers of one that passes for a worker. */
	preempt_disable();
	current->flags |= flags;
	spin_with_flags();
	current->flags &= ~flags;
	preempt_enable();
	return 0;
}

static bool saved_with(const void *sp)
{
	return profring_user_regs_saved(&(struct pt_regs){ .sp = (unsigned long)sp });
}

static int check_entry(void)
{
	const struct pt_regs *user = task_pt_regs(current);

	if (!saved_with(user) || !saved_with(&user))
		return -EINVAL;
	if (IS_ENABLED(CONFIG_X86_64) &&
	    (saved_with((void *)user->sp) || saved_with(user + 1) || saved_with(&user->sp)))
		return -EINVAL;
	return 0;
}

static int set_state(const char *state, const struct kernel_param *param)
{
	if (sysfs_streq(state, "vcpu"))
		return pretend(PF_VCPU);
	if (sysfs_streq(state, "entry"))
		return check_entry();
#ifdef PF_USER_WORKER
	return pretend(PF_USER_WORKER);
#else
	return pretend(PF_IO_WORKER);
#endif
}
module_param_call(state, set_state, NULL, NULL, 0200);

MODULE_DESCRIPTION("Task states for profring's tests");
MODULE_LICENSE("GPL");
