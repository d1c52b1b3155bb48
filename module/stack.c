// SPDX-License-Identifier: GPL-2.0
/* The current task's stacks, read without sleeping or faulting. */
#include <linux/sched/task_stack.h>
#include <linux/stacktrace.h>
#include <linux/uaccess.h>

#include "compat.h"
#include "stack.h"

/* What a frame pointer points to, on both architectures. */
struct frame {
	unsigned long next;
	unsigned long return_address;
};

/* The task's registers in user space, or NULL if it has none.  @interrupted may be NULL. */
struct pt_regs *profring_stack_user_regs(struct pt_regs *interrupted)
{
	if (interrupted && user_mode(interrupted))
		return interrupted;
	if (!current->mm || current->flags & (PF_KTHREAD | PF_IO_WORKER))
		return NULL;
	return task_pt_regs(current);
}

/*
 * No unwinder that starts from given registers is exported on both architectures, so unwind from
 * here, through any interrupt, and drop the frames before @ip.
 */
static size_t walk_kernel(unsigned long *ips, size_t limit, unsigned long ip)
{
	size_t count = stack_trace_save(ips, limit + PROFRING_OWN_FRAMES, 0), first = 0;

	while (first < count && ips[first] != ip)
		first++;
	if (first == count) {
		ips[0] = ip;
		return 1;
	}
	count = min(count - first, limit);
	memmove(ips, ips + first, count * sizeof(*ips));
	return count;
}

static size_t walk_user(unsigned long *ips, size_t limit, struct pt_regs *regs)
{
	unsigned long fp = frame_pointer(regs);
	struct frame frame;
	size_t count = 0;

	ips[count++] = instruction_pointer(regs);
	if (!profring_regs_64bit(regs))
		return count;
	while (count < limit && fp && IS_ALIGNED(fp, sizeof(fp)) &&
	       !copy_from_user_nofault(&frame, (void __user *)fp, sizeof(frame)) &&
	       frame.return_address) {
		ips[count++] = profring_user_code_address(frame.return_address);
		if (frame.next == fp)
			break;
		fp = frame.next;
	}
	return count;
}

/* @kernel_ip is 0 for a sample of user code, and @user is NULL for one of a kernel thread. */
void profring_stack_chain(struct profring_chain *chain, const struct perf_event_attr *attr,
			  unsigned long kernel_ip, struct pt_regs *user)
{
	size_t limit = attr->sample_max_stack;

	chain->nr = 0;
	if (kernel_ip && !attr->exclude_callchain_kernel) {
		size_t count = walk_kernel(chain->ips + 1, limit, kernel_ip);

		chain->ips[0] = PERF_CONTEXT_KERNEL;
		chain->nr = 1 + count;
		limit -= count;
	}
	if (user && limit && !attr->exclude_callchain_user) {
		chain->ips[chain->nr++] = PERF_CONTEXT_USER;
		chain->nr += walk_user(chain->ips + chain->nr, limit, user);
	}
}

/* How many bytes of the user stack, in whole words and up to @limit, are in memory. */
size_t profring_stack_readable(struct pt_regs *user, size_t limit)
{
	unsigned long sp = user_stack_pointer(user);
	size_t size = 0;
	char byte;

	while (size < limit && !copy_from_user_nofault(&byte, (void __user *)(sp + size), 1))
		size += PAGE_SIZE - offset_in_page(sp + size);
	return round_down(min(size, limit), sizeof(u64));
}
