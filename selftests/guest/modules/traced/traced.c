// SPDX-License-Identifier: GPL-2.0
/*
 * A driver for the tools' tests. Writing N to a parameter, at any time or with insmod, does this:
 *
 *	steps		traced:step with n from 0 to N - 1, then traced:done and the tracepoint
 *	messages	each form of profring_printk(), and what snprintf() makes of it
 *	contexts	traced:step from a task, a softirq and an IRQ, with n = 0, 1 and 2
 */
#include <linux/completion.h>
#include <linux/module.h>
#include <linux/profring.h>
#include <linux/timer.h>

#include "../../../../module/compat.h"

#define CREATE_TRACE_POINTS
#include "traced_trace.h"

PROFRING_MODULE();
PROFRING_EVENT(step, "traced:step", PROFRING_INT(u64, n));
PROFRING_EVENT(done, "traced:done", PROFRING_INT(u32, count));
PROFRING_EVENT(wanted, "traced:wanted", PROFRING_STRING(text));

static void write_steps(unsigned int count)
{
	for (unsigned int n = 0; n < count; n++)
		profring_emit(step, n);
	profring_emit(done, count);
	trace_traced_point(count);
}

#define both(...)                                          \
	do {                                               \
		snprintf(text, sizeof(text), __VA_ARGS__); \
		profring_emit(wanted, text);               \
		profring_printk(__VA_ARGS__);              \
	} while (0)

static void write_messages(unsigned int n)
{
	static const u8 bytes[16] = { 10, 0, 0, 1, 0xab, 0xcd };
	char text[128];

	both("no arguments");
	both("irq %u status %#x on %s", n, 0x1f, "eth0");
	both("%d %hhd %hu %ld %llu %zx %o", -1, (s8)-2, (u16)65535, -3L, ~0ULL, sizeof(text), 8);
	both("[%5d] [%-5d] [%05d] [%+d] [%#06x] [%.3u] %c 100%%", 42, 42, -42, 42, 0, 7, 'x');
	both("[%8s] [%-8s] [%.2s] [%*.*s] [%s]", "ab", "ab", "abcdef", 5, 3, "abcdef", "");
	both("%px %pe", bytes, ERR_PTR(-ENOMEM));
	both("%ps %pS", schedule, write_steps);
	both("%pI4 %pM %*ph %pUb, %d", bytes, bytes, 3, bytes, bytes, 9);
}

static DECLARE_COMPLETION(written);

static void in_softirq_context(struct timer_list *unused)
{
	profring_emit(step, 1);
	complete(&written);
}

static void in_irq_context(struct irq_work *unused)
{
	profring_emit(step, 2);
	complete(&written);
}

static DEFINE_TIMER(timer, in_softirq_context);
static struct irq_work irq_work;

static void write_contexts(unsigned int unused)
{
	profring_emit(step, 0);
	mod_timer(&timer, jiffies);
	wait_for_completion(&written);
	profring_init_hard_irq_work(&irq_work, in_irq_context);
	irq_work_queue(&irq_work);
	wait_for_completion(&written);
	/* Neither handler may still be running when the module goes. */
	synchronize_rcu();
}

static int run(const char *text, const struct kernel_param *param)
{
	void (*write)(unsigned int) = param->arg;
	unsigned int number;
	int err = kstrtouint(text, 0, &number);

	if (!err)
		write(number);
	return err;
}

static const struct kernel_param_ops run_ops = { .set = run };
module_param_cb(steps, &run_ops, write_steps, 0200);
module_param_cb(messages, &run_ops, write_messages, 0200);
module_param_cb(contexts, &run_ops, write_contexts, 0200);

MODULE_DESCRIPTION("A driver for the tests of profring's tools");
MODULE_LICENSE("GPL");
