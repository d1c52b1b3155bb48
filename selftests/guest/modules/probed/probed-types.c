// SPDX-License-Identifier: GPL-2.0
/* Parameters that only debug information tells of. A write to the parameter "run" passes each once. */
#include <linux/atomic.h>
#include <linux/module.h>

#include "probed.h"

struct peer {
	__be32 address;
#ifdef MOVED
	u64 before;
#endif
	__be64 cookie;
};

static long sink;

static KEPT long types_connect(const struct peer *peer, __be16 port, int function)
{
	return be32_to_cpu(peer->address) + be16_to_cpu(port) + function;
}

/* gcc loads the last argument into a register, and so describes it by a list. */
static KEPT long types_many(int a, int b, int c, int d, int e, int f, int g, int h, int i, long j)
{
	static atomic_t calls;

	if (atomic_inc_return(&calls) < 9)
		WRITE_ONCE(sink, j++);
	return j;
}

static inline long types_inline(long value)
{
	return value + 1;
}

static long (*chosen)(long value) = types_inline;

static int run_types(const char *text, const struct kernel_param *parameter)
{
	struct peer peer = { cpu_to_be32(0x7f000001), .cookie = cpu_to_be64(258) };

	WRITE_ONCE(sink, types_connect(&peer, cpu_to_be16(8080), 3));
	WRITE_ONCE(sink, types_many(1, 2, 3, 4, 5, 6, 7, 8, 9, 10));
	WRITE_ONCE(sink, READ_ONCE(chosen)(1));
	return 0;
}
module_param_call(run, run_types, NULL, NULL, 0200);

MODULE_DESCRIPTION("Typed parameters for the tests of kprobes");
MODULE_LICENSE("GPL");
