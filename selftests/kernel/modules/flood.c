// SPDX-License-Identifier: GPL-2.0
/*
 * Writers in every context on every CPU.  A timer makes them interrupt each other at random
 * places.  Now and then a task also calls up the next context from inside an open record, and that
 * one the next, so that the deepest nesting does not depend on luck.
 */
#include <linux/hrtimer.h>
#include <linux/interrupt.h>
#include <linux/irq_work.h>
#include <linux/kthread.h>
#include <linux/sched.h>
#include <linux/smpboot.h>
#ifdef CONFIG_X86
#include <asm/apic.h>
#include <asm/nmi.h>
#endif

#include "../../../module/compat.h"
#include "probe.h"

#define BATCH 256
#define TIMER_NS (IS_ENABLED(CONFIG_KASAN) ? 2 * NSEC_PER_MSEC : NSEC_PER_MSEC / 2)
#define PATIENCE 100000

struct flooder {
	struct hrtimer timer;
	struct tasklet_struct tasklet;
	struct irq_work irq;
	unsigned int rounds[PROBE_NMI + 1];
};

static DEFINE_PER_CPU(struct flooder, flooders);
static DEFINE_PER_CPU(struct task_struct *, threads);
static bool flooding;
static void (*in_nmi_instead)(void);

/* Sizes vary by the byte, and one record in a while spans three pages. */
static void write_from(enum probe_event context, void (*inside)(void))
{
	unsigned int round = this_cpu_inc_return(flooders.rounds[context]);
	struct probe_write request = {
		.event = context,
		.size = sizeof(struct probe_payload) + (round % 1021 ? round % 37 : 9000),
	};

	probe_produce(&request, inside);
	request.event = PROBE_SHARED;
	probe_produce(&request, NULL);
	probe_hit(context, round % 83);
}

static void wait_for(enum probe_event context, unsigned int round)
{
	for (int i = 0; i < PATIENCE && this_cpu_read(flooders.rounds[context]) == round; i++)
		cpu_relax();
}

#ifdef CONFIG_X86
static int on_nmi(unsigned int type, struct pt_regs *regs)
{
	if (in_nmi_instead)
		in_nmi_instead();
	write_from(PROBE_NMI, NULL);
	return NMI_HANDLED;
}

static void send_nmi(unsigned int cpu)
{
	apic->send_IPI_mask(cpumask_of(cpu), NMI_VECTOR);
}

static void call_nmi(void)
{
	unsigned int round = this_cpu_read(flooders.rounds[PROBE_NMI]);

	send_nmi(smp_processor_id());
	wait_for(PROBE_NMI, round);
}

static int start_nmis(void)
{
	return register_nmi_handler(NMI_LOCAL, on_nmi, 0, "profring_probe");
}

static void stop_nmis(void)
{
	/* An NMI on its way arrives before this IPI does, and must find its handler. */
	kick_all_cpus_sync();
	unregister_nmi_handler(NMI_LOCAL, "profring_probe");
}
#else
static void send_nmi(unsigned int cpu)
{
}

static void call_nmi(void)
{
}

static int start_nmis(void)
{
	return 0;
}

static void stop_nmis(void)
{
}
#endif

void probe_in_nmi(void (*last)(void))
{
	in_nmi_instead = last;
	if (flooding || !start_nmis())
		call_nmi();
	last();
}

static void on_irq(struct irq_work *work)
{
	write_from(PROBE_IRQ, call_nmi);
}

static void call_irq(void)
{
	unsigned int round = this_cpu_read(flooders.rounds[PROBE_IRQ]);

	irq_work_queue(this_cpu_ptr(&flooders.irq));
	wait_for(PROBE_IRQ, round);
}

static void on_softirq(struct tasklet_struct *tasklet)
{
	/* On PREEMPT_RT a tasklet can be preempted. */
	preempt_disable();
	write_from(PROBE_SOFTIRQ, call_irq);
	preempt_enable();
}

static void call_softirq(void)
{
	/* There the softirq cannot nest in a record, and local_bh_disable() may sleep. */
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		return tasklet_schedule(this_cpu_ptr(&flooders.tasklet));
	local_bh_disable();
	tasklet_schedule(this_cpu_ptr(&flooders.tasklet));
	local_bh_enable();
}

static enum hrtimer_restart on_timer(struct hrtimer *timer)
{
	unsigned int other = cpumask_any_but(cpu_active_mask, smp_processor_id());

	if (other < nr_cpu_ids)
		send_nmi(other);
	write_from(PROBE_IRQ, NULL);
	tasklet_schedule(this_cpu_ptr(&flooders.tasklet));
	hrtimer_set_expires(timer, ktime_add_ns(ktime_get(), TIMER_NS));
	return HRTIMER_RESTART;
}

static void write_batch(unsigned int cpu)
{
	static const struct probe_write typed = { .event = PROBE_TYPED };

	preempt_disable();
	for (int i = 0; i < BATCH; i++) {
		if (i % 8)
			probe_produce(&typed, NULL);
		else
			write_from(PROBE_TASK, i ? NULL : call_softirq);
	}
	preempt_enable();
	/* This thread never sleeps, and unloading profring.ko waits for Tasks RCU. */
	cond_resched_tasks_rcu_qs();
}

static int always(unsigned int cpu)
{
	return true;
}

static void resume(unsigned int cpu)
{
	hrtimer_start(&per_cpu(flooders, cpu).timer, TIMER_NS, HRTIMER_MODE_REL_PINNED_HARD);
}

static void set_up(unsigned int cpu)
{
	struct flooder *flooder = &per_cpu(flooders, cpu);

	hrtimer_setup(&flooder->timer, on_timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	tasklet_setup(&flooder->tasklet, on_softirq);
	profring_init_hard_irq_work(&flooder->irq, on_irq);
	resume(cpu);
}

static void pause(unsigned int cpu)
{
	struct flooder *flooder = &per_cpu(flooders, cpu);

	hrtimer_cancel(&flooder->timer);
	/* ksoftirqd is parked already, so on PREEMPT_RT nothing else would run the tasklet. */
	local_bh_disable();
	local_bh_enable();
	tasklet_kill(&flooder->tasklet);
	irq_work_sync(&flooder->irq);
}

static void clean_up(unsigned int cpu, bool online)
{
	pause(cpu);
}

static struct smp_hotplug_thread flood_threads = {
	.store = &threads,
	.thread_should_run = always,
	.thread_fn = write_batch,
	.setup = set_up,
	.cleanup = clean_up,
	.park = pause,
	.unpark = resume,
	.thread_comm = "flood/%u",
};

int probe_flood(bool on)
{
	int err = 0;

	if (on == flooding)
		return 0;
	if (on) {
		err = start_nmis();
		if (err)
			return err;
		err = smpboot_register_percpu_thread(&flood_threads);
	} else {
		unsigned int cpu;

		/* Linux 5.10 warns when it stops a per-CPU thread that is not parked. */
		for_each_online_cpu(cpu)
			kthread_park(per_cpu(threads, cpu));
		smpboot_unregister_percpu_thread(&flood_threads);
	}
	flooding = on && !err;
	if (!flooding)
		stop_nmis();
	return err;
}
