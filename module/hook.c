// SPDX-License-Identifier: GPL-2.0
/* Attaches the probes through which the black box learns of faults and of threads' names. */
#include <linux/string.h>

#include "hook.h"

static void find(struct tracepoint *tracepoint, void *hooks)
{
	for (struct profring_hook *hook = hooks; hook->name; hook++)
		if (!strcmp(hook->name, tracepoint->name))
			hook->tracepoint = tracepoint;
}

static void detach_up_to(struct profring_hook *hook, const struct profring_hook *end)
{
	for (; hook->name && hook != end; hook++)
		if (hook->tracepoint)
			tracepoint_probe_unregister(hook->tracepoint, hook->probe, NULL);
	tracepoint_synchronize_unregister();
}

/* A hook runs after other probes, so that the box already has its record of the same hit. */
int profring_hooks_attach(struct profring_hook *hooks)
{
	for_each_kernel_tracepoint(find, hooks);
	for (struct profring_hook *hook = hooks; hook->name; hook++) {
		int err = 0;

		if (hook->tracepoint)
			err = tracepoint_probe_register_prio(hook->tracepoint, hook->probe, NULL,
							     0);
		if (err) {
			detach_up_to(hooks, hook);
			return err;
		}
	}
	return 0;
}

void profring_hooks_detach(struct profring_hook *hooks)
{
	detach_up_to(hooks, NULL);
}
