// SPDX-License-Identifier: GPL-2.0
/* CPU 1 hangs, or the machine dies, just after some records have been written. */
#include <linux/delay.h>
#include <linux/irq_work.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/workqueue.h>

#include "../../../module/compat.h"
#include "probe.h"

static const struct probe_write last_words = { .event = PROBE_IRQ, .size = 24 };
static struct probe_hang hang;
static bool spinning, interrupted;

static void spin(void)
{
	u64 end = ktime_get_mono_fast_ns() + hang.milliseconds * NSEC_PER_MSEC;

	WRITE_ONCE(spinning, true);
	while (READ_ONCE(hang.milliseconds) && ktime_get_mono_fast_ns() < end)
		cpu_relax();
	WRITE_ONCE(spinning, false);
}

static void write_last_words(struct irq_work *work)
{
	for (int i = 0; i < PROBE_LAST_WORDS; i++)
		probe_produce(&last_words, NULL);
	WRITE_ONCE(interrupted, true);
}

/* Runs inside an open record, which the interrupt's whole records then lie behind. */
static void interrupt_and_spin(void)
{
	static struct irq_work work;

	profring_init_hard_irq_work(&work, write_last_words);
	WRITE_ONCE(interrupted, false);
	irq_work_queue(&work);
	while (!READ_ONCE(interrupted))
		cpu_relax();
	spin();
}

static void hang_here(struct work_struct *work)
{
	static const struct probe_write task = { .event = PROBE_TASK, .size = 24 };

	preempt_disable();
	for (int i = 0; i < PROBE_LAST_WORDS; i++)
		probe_produce(&task, NULL);
	if (hang.mode == PROBE_IN_A_RECORD) {
		probe_produce(&task, interrupt_and_spin);
	} else if (hang.mode == PROBE_IRQS_OFF) {
		local_irq_disable();
		spin();
		local_irq_enable();
	} else {
		spin();
	}
	preempt_enable();
}

static DECLARE_WORK(hanging, hang_here);

/* Ends any earlier hang, and returns once the new one has begun. */
int probe_hang(const struct probe_hang *request)
{
	WRITE_ONCE(hang.milliseconds, 0);
	flush_work(&hanging);
	if (!request->milliseconds)
		return 0;
	/* A grace period after a module loads, the kernel frees its init code with an IPI to all. */
	synchronize_rcu();
	msleep(100);
	hang = *request;
	schedule_work_on(1, &hanging);
	while (!READ_ONCE(spinning) && work_busy(&hanging))
		usleep_range(500, 1000);
	return READ_ONCE(spinning) ? 0 : -EAGAIN;
}

bool probe_is_hung(void)
{
	return READ_ONCE(spinning);
}

/* For the shell, on CPU 0: echo MODE,MILLISECONDS >/sys/module/profring_probe/parameters/hang */
static int set_hang(const char *text, const struct kernel_param *param)
{
	struct probe_hang request;

	if (sscanf(text, "%u,%u", &request.mode, &request.milliseconds) != 2)
		return -EINVAL;
	return probe_hang(&request);
}

static void panic_now(void)
{
	probe_produce(&(struct probe_write){ .event = PROBE_NMI, .size = 24 }, NULL);
	panic("profring_probe was asked to");
}

static void panic_in_a_record(void)
{
	probe_in_nmi(panic_now);
}

static int store_to(void *nowhere)
{
	WRITE_ONCE(*(int *)nowhere, 0);
	return 0;
}

/* "oops", or "panic": from an NMI, where there are any, that has interrupted a record. */
static int set_die(const char *text, const struct kernel_param *param)
{
	/* In a thread, since this task would die with the parameters' lock held. */
	if (sysfs_streq(text, "oops"))
		return PTR_ERR_OR_ZERO(kthread_run(store_to, NULL, "probe_oops"));
	if (!sysfs_streq(text, "panic"))
		return -EINVAL;
	preempt_disable();
	probe_produce(&(struct probe_write){ .event = PROBE_TASK, .size = 24 }, panic_in_a_record);
	preempt_enable();
	return -ENOENT;
}

static const struct kernel_param_ops hang_ops = { .set = set_hang }, die_ops = { .set = set_die };
module_param_cb(hang, &hang_ops, NULL, 0200);
module_param_cb(die, &die_ops, NULL, 0200);
