// SPDX-License-Identifier: GPL-2.0
/* The current task's stacks, read without sleeping or faulting. */
#include "compat.h"
#include "stack.h"

/* What a frame pointer points to, on both architectures. */
struct frame_record {
	unsigned long next;
	unsigned long return_address;
};

/* The task's registers in user space, or NULL if there are none.  @interrupted may be NULL. */
struct pt_regs *profring_stack_user_regs(struct pt_regs *interrupted)
{
	if (interrupted && user_mode(interrupted))
		return interrupted;
	if (!profring_in_user_task() || (interrupted && !profring_user_regs_saved(interrupted)))
		return NULL;
	return task_pt_regs(current);
}

/* The unwinder may have to start from here, so the frames before @ip are dropped. */
static size_t walk_kernel(unsigned long *ips, size_t limit, unsigned long ip, struct pt_regs *regs)
{
	size_t count = profring_save_stack(ips, limit + PROFRING_OWN_FRAMES, regs), first = 0;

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

/* An i386 frame is a struct frame_record of 32-bit words.  32-bit Arm has no one layout. */
static size_t walk_i386(unsigned long *ips, size_t limit, u32 fp)
{
	size_t count = 0;
	u32 frame[2];

	while (IS_ENABLED(CONFIG_X86_64) && count < limit && fp && IS_ALIGNED(fp, sizeof(fp)) &&
	       profring_copy_user(frame, fp, sizeof(frame)) && frame[1]) {
		ips[count++] = frame[1];
		if (frame[0] == fp)
			break;
		fp = frame[0];
	}
	return count;
}

static size_t walk_user(unsigned long *ips, size_t limit, struct pt_regs *regs)
{
	unsigned long fp = frame_pointer(regs), sp = user_stack_pointer(regs), caller;
	struct frame_record frame;
	size_t count = 0;

	ips[count++] = instruction_pointer(regs);
	if (!profring_regs_64bit(regs))
		return count + walk_i386(ips + count, limit - count, fp);
	if (count < limit && profring_uprobe_before_frame() &&
	    profring_copy_user(&caller, sp, sizeof(caller)))
		ips[count++] = profring_user_return_address(caller, sp);
	while (count < limit && fp && IS_ALIGNED(fp, sizeof(fp)) &&
	       profring_copy_user(&frame, fp, sizeof(frame)) && frame.return_address) {
		ips[count++] = profring_user_return_address(frame.return_address, fp + sizeof(fp));
		if (frame.next == fp)
			break;
		fp = frame.next;
	}
	return count;
}

/* @user is NULL for a sample of a kernel thread. */
void profring_stack_chain(struct profring_chain *chain, const struct perf_event_attr *attr,
			  const struct profring_origin *origin, struct pt_regs *user)
{
	size_t limit = attr->sample_max_stack;

	chain->nr = 0;
	if (origin->kernel_ip && !attr->exclude_callchain_kernel) {
		size_t count = walk_kernel(chain->ips + 1, limit, origin->kernel_ip, origin->regs);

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

	while (size < limit && profring_copy_user(&byte, sp + size, 1))
		size += PAGE_SIZE - offset_in_page(sp + size);
	return round_down(min(size, limit), sizeof(u64));
}
