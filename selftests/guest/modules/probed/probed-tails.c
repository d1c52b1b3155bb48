// SPDX-License-Identifier: GPL-2.0
/* Chains of tail calls, which a write to the parameter "run" goes through once. */
#include <linux/module.h>

#include "probed.h"

static long sink;

static KEPT long tail_last(long value)
{
	return value + 1;
}

/* It has the name that gcc gives to the part of a function that it has split off. */
static long part(long value) asm("tail_split.part.0");

static KEPT long part(long value)
{
	return tail_last(value + 10);
}

static KEPT long tail_split(long value)
{
	return part(value + 100);
}

static KEPT long tail_first(long value)
{
	return tail_split(value + 1000);
}

static KEPT long cycle_step(long left);

static KEPT long cycle_start(long left)
{
	return left ? cycle_step(left - 1) : 0;
}

static KEPT long cycle_step(long left)
{
	return cycle_start(left);
}

static int run_tails(const char *text, const struct kernel_param *parameter)
{
	WRITE_ONCE(sink, tail_first(0));
	WRITE_ONCE(sink, cycle_start(1));
	return 0;
}
module_param_call(run, run_tails, NULL, NULL, 0200);

MODULE_DESCRIPTION("Tail calls for the tests of kretprobes");
MODULE_LICENSE("GPL");
