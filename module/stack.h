/* SPDX-License-Identifier: GPL-2.0 */
/* Call chains and user stacks for samples. */
#ifndef _PROFRING_STACK_H
#define _PROFRING_STACK_H

#include <linux/perf_event.h>
#include <linux/profring_abi.h>

/**
 * struct profring_origin - where a sample comes from
 * @ip: the sample's address
 * @kernel_ip: the first address of the kernel call chain; 0 if user code was running
 * @regs: a counter's registers, or NULL
 * @period: the sample's period
 * @context: for the record's reserved word
 * @guest: a virtual machine was running, whose state a module cannot ask KVM for
 */
struct profring_origin {
	unsigned long ip;
	unsigned long kernel_ip;
	struct pt_regs *regs;
	u64 period;
	u32 context;
	bool guest;
};

/* How many frames may lie between the unwinder and the code that a sample is about. */
#define PROFRING_OWN_FRAMES 32

/* A call chain as a sample holds it, with room for two context markers and for frames that get cut off. */
struct profring_chain {
	u64 nr;
	unsigned long ips[PROFRING_MAX_CHAIN + 2 + PROFRING_OWN_FRAMES];
};

/* These calls read the current task, and work in any context. */
struct pt_regs *profring_stack_user_regs(struct pt_regs *interrupted);
void profring_stack_chain(struct profring_chain *chain, const struct perf_event_attr *attr,
			  const struct profring_origin *origin, struct pt_regs *user);
size_t profring_stack_readable(struct pt_regs *user, size_t limit);

#endif /* _PROFRING_STACK_H */
