// SPDX-License-Identifier: GPL-2.0
/* Functions for kprobes. A write to the parameter "run" calls each a known number of times. */
#include <linux/delay.h>
#include <linux/module.h>

#include "probed.h"

long probed_sink;

static void add(long amount)
{
	WRITE_ONCE(probed_sink, READ_ONCE(probed_sink) + amount);
}

/* 10 calls here, and 10 of its namesake. */
static KEPT void probed_twin(void)
{
	add(1);
}

/* 100 calls with 8 steps, for which gcc makes a copy, and 10 with others. */
noinline long probed_cloned(long value, long steps)
{
	int i;

	for (i = 0; i < steps; i++)
		add(value * i);
	return probed_sink;
}

/* 15 calls through a pointer, and 15 that gcc inlines up to the test. 10 of each get past it. */
long probed_split(long value)
{
	int i;

	if (likely(value % 3 == 0))
		return 0;
	for (i = 0; i < 3; i++)
		add(snprintf(NULL, 0, "%ld %ld %d", value, probed_sink, i));
	add(snprintf(NULL, 0, "%ld", value * probed_sink));
	add(snprintf(NULL, 0, "%lx", value + probed_sink));
	return probed_sink;
}

/* 15 calls that are inlined, and 1 through a pointer. */
void probed_inlined(long amount)
{
	add(amount);
}

/* 1 call, in another section. */
static __always_inline void probed_apart(void)
{
	add(2);
}

static KEPT void __ref probed_elsewhere(void)
{
	probed_apart();
}

static KEPT const char *echo(const char *text)
{
	return text;
}

/* 2 calls, each inlined with its texts in other registers. */
static __always_inline void probed_said(const char *first, const char *second)
{
	add(READ_ONCE(*first) + READ_ONCE(*second));
}

static KEPT void say(const char *one, const char *two)
{
	probed_said(one, two);
	probed_said(echo("three"), one);
}

/* 3 calls, each of which starts with a loop that turns many times. */
static __always_inline void probed_drained(void)
{
	do
		echo(NULL);
	while (++probed_sink % 64);
}

static KEPT void drain(int count)
{
	if (unlikely(count < 3))
		probed_drained();
	add(1);
}

static KEPT void tree_leaf(void)
{
	add(1);
}

static KEPT int tree_branch(int leaves)
{
	int i;

	for (i = 0; i < leaves; i++)
		tree_leaf();
	return -leaves;
}

static KEPT void tree_root(void)
{
	tree_branch(2);
	usleep_range(20000, 21000);
	tree_branch(1);
	add(1);
}

static int run(const char *text, const struct kernel_param *parameter)
{
	long (*split)(long) = probed_split;
	void (*inlined)(long) = probed_inlined;
	int one = strlen(text) > 0, i;

	OPTIMIZER_HIDE_VAR(split);
	OPTIMIZER_HIDE_VAR(inlined);
	OPTIMIZER_HIDE_VAR(one);
	for (i = 0; i < 100; i++)
		probed_cloned(i, 8);
	for (i = 0; i < 10 * one; i++) {
		probed_cloned(i, one + i);
		probed_twin();
		drain(i);
		probed_other_file();
	}
	for (i = 0; i < 15 * one; i++) {
		add(probed_split(i));
		add(split(i));
		probed_inlined(i);
	}
	inlined(-1);
	say("one", "two");
	probed_elsewhere();
	tree_root();
	return 0;
}
module_param_call(run, run, NULL, NULL, 0200);

MODULE_DESCRIPTION("Functions for the tests of kprobes");
MODULE_LICENSE("GPL");
