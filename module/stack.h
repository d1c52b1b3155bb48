/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PROFRING_STACK_H
#define _PROFRING_STACK_H

#include <linux/perf_event.h>
#include <linux/profring_abi.h>

/* How many frames may lie between the unwinder and the code that a sample is about. */
#define PROFRING_OWN_FRAMES 32

/* As a sample holds it, with room for two context markers and for frames that get cut off. */
struct profring_chain {
	u64 nr;
	unsigned long ips[PROFRING_MAX_CHAIN + 2 + PROFRING_OWN_FRAMES];
};

/* All about the current task, from any context. */
struct pt_regs *profring_stack_user_regs(struct pt_regs *interrupted);
void profring_stack_chain(struct profring_chain *chain, const struct perf_event_attr *attr,
			  unsigned long kernel_ip, struct pt_regs *user);
size_t profring_stack_readable(struct pt_regs *user, size_t limit);

#endif /* _PROFRING_STACK_H */
