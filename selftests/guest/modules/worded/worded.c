// SPDX-License-Identifier: GPL-2.0
/* A tracepoint whose fields only its print format explains. Writing to "run" fires it four times. */
#include <linux/module.h>

#define CREATE_TRACE_POINTS
#include "worded.h"

static int run(const char *text, const struct kernel_param *param)
{
	static char changing[] = "variable";

	trace_worded_step("open", 22);
	trace_worded_step("read all", 443);
	trace_worded_step(__func__, 8080);
	trace_worded_step(changing, 256);
	return 0;
}

module_param_call(run, run, NULL, NULL, 0200);

MODULE_DESCRIPTION("Constant strings and numbers in network order, for profring's tests");
MODULE_LICENSE("GPL");
