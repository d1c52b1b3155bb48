/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that differs between the kernels and the architectures that profring supports, and all that
 * it knows of perf's private fields.  features.mk writes kernel-features.h.
 */
#ifndef _PROFRING_COMPAT_H
#define _PROFRING_COMPAT_H

#include <linux/compat.h>
#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/kmsg_dump.h>
#include <linux/mm.h>
#include <linux/mount.h>
#include <linux/perf_event.h>
#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/stacktrace.h>
#include <linux/trace_events.h>
#include <linux/tracepoint.h>
#include <linux/uaccess.h>
#include <asm/perf_regs.h>

#include "kernel-features.h"

/* Kernels */

#ifdef HAVE_PANIC_NOTIFIER_H
#include <linux/panic_notifier.h>
#endif

#ifndef HAVE_VM_FLAGS_SET
static inline void vm_flags_set(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags |= flags;
}

static inline void vm_flags_clear(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags &= ~flags;
}
#endif

#ifndef HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *timer),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

/* Spares a buffer the zeros of CONFIG_INIT_STACK_ALL_ZERO. */
#if !defined(__uninitialized) && __has_attribute(__uninitialized__)
#define __uninitialized __attribute__((__uninitialized__))
#elif !defined(__uninitialized)
#define __uninitialized
#endif

#ifndef HAVE_KREALLOC_ARRAY
#define krealloc_array(old, count, size, flags) krealloc(old, array_size(count, size), flags)
#endif

/* Work that runs in a hard interrupt on PREEMPT_RT too, and so before its CPU goes offline. */
static inline void profring_init_hard_irq_work(struct irq_work *work,
					       void (*function)(struct irq_work *work))
{
#ifdef IRQ_WORK_INIT_HARD
	*work = IRQ_WORK_INIT_HARD(function);
#else
	init_irq_work(work, function);
	atomic_set(&work->flags, IRQ_WORK_HARD_IRQ);
#endif
}

/* The workers of io_uring and vhost have their process's memory, but never run its code. */
static inline bool profring_in_user_task(void)
{
	unsigned int workers = PF_KTHREAD | PF_IO_WORKER;

#ifdef PF_USER_WORKER
	workers |= PF_USER_WORKER;
#endif
	return current->mm && !(current->flags & workers);
}

#ifdef HAVE_SYSRQ_KEY_U8
#define profring_sysrq_key u8
#else
#define profring_sysrq_key int
#endif

#ifdef HAVE_KMSG_DUMP_DETAIL
static inline void profring_kmsg_no_dump(struct kmsg_dumper *dumper,
					 struct kmsg_dump_detail *detail)
#else
static inline void profring_kmsg_no_dump(struct kmsg_dumper *dumper, enum kmsg_dump_reason reason)
#endif
{
}

/* Copies as many of the log's last lines as fit, with their prefixes, and returns their length. */
static inline size_t profring_kmsg_tail(char *buffer, size_t size)
{
#ifdef HAVE_KMSG_DUMP_ITER
	struct kmsg_dump_iter iterator;
#else
	struct kmsg_dumper iterator = { .active = true };
#endif
	size_t length = 0;

	kmsg_dump_rewind(&iterator);
	kmsg_dump_get_buffer(&iterator, true, buffer, size, &length);
	return length;
}

/*
 * From Linux 5.19 to 6.2, a printk() in an NMI warns and uses SRCU if the tracepoint "console" has a
 * probe.  RCUIDLE_COND came with the cure, and ERROR_DETECTOR_WARN shortly before the fault.
 */
#if defined(HAVE_ERROR_DETECTOR_WARN) && defined(__DECLARE_TRACE_RCU) && !defined(RCUIDLE_COND)
#define PROFRING_CONSOLE_PROBE_IS_UNSAFE
#endif

static inline struct file *profring_open_in_mount(struct vfsmount *mount, const char *name)
{
#ifdef HAVE_FILE_OPEN_ROOT_MNT
	return file_open_root_mnt(mount, name, O_RDONLY, 0);
#else
	return file_open_root(mount->mnt_root, mount, name, O_RDONLY, 0);
#endif
}

/* The module that a trace event belongs to, or NULL. */
static inline struct module *profring_call_module(const struct trace_event_call *call)
{
#ifdef HAVE_DYNAMIC_EVENT_FLAG
	return call->flags & TRACE_EVENT_FL_DYNAMIC ? NULL : call->module;
#else
	return call->mod;
#endif
}

/* Finds the memory that reserve_mem= has set aside under a name. */
static inline bool profring_reserve_mem_find(const char *name, phys_addr_t *start,
					     phys_addr_t *size)
{
#ifdef EXPORTED_reserve_mem_find_by_name
	return reserve_mem_find_by_name(name, start, size);
#else
	return false;
#endif
}

/* perf's private fields */

/* A CPU that goes offline takes its counters out of their context for good. */
static inline bool profring_perf_attached(const struct perf_event *counter)
{
	return READ_ONCE(counter->attach_state) & PERF_ATTACH_CONTEXT;
}

static inline void *profring_perf_handler_context(const struct perf_event *counter)
{
	return counter->overflow_handler_context;
}

static inline const struct pmu *profring_perf_pmu(const struct perf_event *counter)
{
	return counter->pmu;
}

static inline bool profring_perf_can_interrupt(const struct perf_event *counter)
{
	return !(counter->pmu->capabilities & PERF_PMU_CAP_NO_INTERRUPT);
}

/* In an overflow handler: whether perf stops the counter after this sample, until the next tick. */
static inline bool profring_perf_throttled(const struct perf_event *counter)
{
	return counter->hw.interrupts == ~0ULL;
}

/*
 * Whether @task has a counter, its own or inherited, that was created with @cpu and @context.
 *
 * Before Linux 6.2 a task has an array of perf contexts, and since then one.  perf may swap the
 * equal contexts of two tasks at any time, after which the other task may exit and empty the one
 * that is being searched; so the search is repeated if the task's context has changed.
 */
static inline bool profring_perf_task_has(struct task_struct *task, int cpu, const void *context)
{
	struct perf_event_context **slots = (void *)&task->perf_event_ctxp, *ctx;
	size_t i, count = sizeof(task->perf_event_ctxp) / sizeof(void *);
	struct perf_event *counter;
	bool found = false;

	rcu_read_lock();
	for (i = 0; i < count && !found; i++) {
		do {
			ctx = READ_ONCE(slots[i]);
			if (!ctx)
				break;
			list_for_each_entry_rcu(counter, &ctx->event_list, event_entry)
				found |= profring_perf_handler_context(counter) == context &&
					 counter->cpu == cpu;
			/* The list is read before the context is looked at again. */
			smp_rmb();
		} while (!found && ctx != READ_ONCE(slots[i]));
	}
	rcu_read_unlock();
	return found;
}

/* As much of security_perf_event_open() as this kernel lets a module ask. */
static inline int profring_perf_allow(bool kernel, bool all_tasks)
{
	int err = 0;

#if defined(EXPORTED_perf_allow_kernel) && defined(HAVE_PERF_ALLOW_WITHOUT_ATTR)
	err = kernel ? perf_allow_kernel() : 0;
#ifdef EXPORTED_perf_allow_cpu
	err = !err && all_tasks ? perf_allow_cpu() : err;
#endif
#endif
	return err;
}

/* Debian and Ubuntu add a level of kernel.perf_event_paranoid that only CAP_SYS_ADMIN passes. */
#ifdef HAVE_PERF_PARANOID_ANY
#define PROFRING_MAX_PARANOIA 2
#else
#define PROFRING_MAX_PARANOIA INT_MAX
#endif

/* Architectures */

/* On arm64 a load from an address with nothing behind it aborts, and the kernel cannot recover. */
#define PROFRING_CAN_TRY_ADDRESSES IS_ENABLED(CONFIG_X86_64)

#if defined(CONFIG_X86_64)

#include <asm/cpufeature.h>
#include <asm/tsc.h>
#include <asm/unwind.h>

/* As perf_event_open, less ds, es, fs and gs, which it refuses on x86-64 too. */
#define PROFRING_USER_REGS \
	(GENMASK_ULL(PERF_REG_X86_R15, 0) & ~GENMASK_ULL(PERF_REG_X86_GS, PERF_REG_X86_DS))

/*
 * Whether the cycle counter keeps its pace on any one CPU.  A guest may distrust its TSC because
 * the CPUs disagree, which does not matter to a clock that each CPU anchors for itself.
 */
static inline bool profring_cycles_steady(void)
{
	return !check_tsc_unstable() || boot_cpu_has(X86_FEATURE_HYPERVISOR);
}

/* Under Xen PV the processor's flags say nothing of whether the kernel has interrupts off. */
static inline bool profring_irq_flag_is_real(void)
{
	return !boot_cpu_has(X86_FEATURE_XENPV);
}

/* The physical address of any address that the kernel has mapped. */
static inline phys_addr_t profring_mapped_to_phys(void *address)
{
	return slow_virt_to_phys(address);
}

static inline bool profring_regs_64bit(struct pt_regs *regs)
{
	return user_64bit_mode(regs);
}

/*
 * Copies from user memory in any context, and returns whether all of it was there.  Before Linux
 * 6.1.36, copy_from_user_nofault() may take a spinlock to check a destination in vmalloc space.
 */
static inline bool profring_copy_user(void *to, unsigned long from, size_t size)
{
	/* Older kernels call a range outside user space "0 bytes left to copy". */
	return from < TASK_SIZE_MAX && size <= TASK_SIZE_MAX - from &&
	       !copy_from_user_nmi(to, (const void __user *)from, size);
}

/*
 * Whether task_pt_regs() is whole, given the kernel's registers at an interrupt.  An NMI may come
 * while a system call's entry is still on the user's stack, or is pushing the registers.
 */
static inline bool profring_user_regs_saved(const struct pt_regs *interrupted)
{
	const struct pt_regs *user = task_pt_regs(current);
	unsigned long sp = interrupted->sp;

	return sp >= TASK_SIZE_MAX && (sp <= (unsigned long)user || sp > (unsigned long)(user + 1));
}

#ifdef HAVE_UTASK_AUPROBE
/* Whether a uprobe is being handled at a function's "push %rbp" or "endbr64". */
static inline bool profring_uprobe_before_frame(void)
{
	const struct arch_uprobe *probe = current->utask ? current->utask->auprobe : NULL;

	return probe && (probe->insn[0] == 0x55 || !memcmp(probe->insn, "\xf3\x0f\x1e\xfa", 4));
}

/* The return address @address, read at @slot of the user stack, as it was before any uretprobe. */
static inline unsigned long profring_user_return_address(unsigned long address, unsigned long slot)
{
	const struct return_instance *call =
		current->utask ? current->utask->return_instances : NULL;

	for (; call && call->stack <= slot; call = call->next)
		if (call->stack == slot)
			return call->orig_ret_vaddr;
	return address;
}
#else
static inline bool profring_uprobe_before_frame(void)
{
	return false;
}

static inline unsigned long profring_user_return_address(unsigned long address, unsigned long slot)
{
	return address;
}
#endif

/*
 * The kernel stack from @regs, or from here if there are none or a tracepoint has made them up.
 *
 * An NMI may come in the middle of a context switch, when the stack is not yet the current task's.
 * The frame-pointer unwinder warns if it steps onto such a stack, but not if it starts on one, so
 * it is started anew at each interrupt.
 */
static inline size_t profring_save_stack(unsigned long *ips, size_t limit, struct pt_regs *regs)
{
	struct unwind_state state;
	size_t count = 0;
	bool partial;

	if (regs && regs->flags & X86_EFLAGS_FIXED)
		ips[count++] = regs->ip;
	unwind_start(&state, current, count ? regs : NULL, NULL);
	while (count < limit && (ips[count] = unwind_get_return_address(&state))) {
		count++;
		regs = unwind_get_entry_regs(&state, &partial);
		if (regs && !partial)
			unwind_start(&state, current, regs, NULL);
		else
			unwind_next_frame(&state);
	}
	return count;
}

static inline u64 profring_reg_value(const struct pt_regs *regs, unsigned int reg)
{
	static const u8 offsets[] = {
		[PERF_REG_X86_AX] = offsetof(struct pt_regs, ax),
		[PERF_REG_X86_BX] = offsetof(struct pt_regs, bx),
		[PERF_REG_X86_CX] = offsetof(struct pt_regs, cx),
		[PERF_REG_X86_DX] = offsetof(struct pt_regs, dx),
		[PERF_REG_X86_SI] = offsetof(struct pt_regs, si),
		[PERF_REG_X86_DI] = offsetof(struct pt_regs, di),
		[PERF_REG_X86_BP] = offsetof(struct pt_regs, bp),
		[PERF_REG_X86_SP] = offsetof(struct pt_regs, sp),
		[PERF_REG_X86_IP] = offsetof(struct pt_regs, ip),
		[PERF_REG_X86_FLAGS] = offsetof(struct pt_regs, flags),
		[PERF_REG_X86_CS] = offsetof(struct pt_regs, cs),
		[PERF_REG_X86_SS] = offsetof(struct pt_regs, ss),
		[PERF_REG_X86_R8] = offsetof(struct pt_regs, r8),
		[PERF_REG_X86_R9] = offsetof(struct pt_regs, r9),
		[PERF_REG_X86_R10] = offsetof(struct pt_regs, r10),
		[PERF_REG_X86_R11] = offsetof(struct pt_regs, r11),
		[PERF_REG_X86_R12] = offsetof(struct pt_regs, r12),
		[PERF_REG_X86_R13] = offsetof(struct pt_regs, r13),
		[PERF_REG_X86_R14] = offsetof(struct pt_regs, r14),
		[PERF_REG_X86_R15] = offsetof(struct pt_regs, r15),
	};

	return *(const u64 *)((const void *)regs + offsets[reg]);
}

#elif defined(CONFIG_ARM64) && !defined(CONFIG_CPU_BIG_ENDIAN)

#define PROFRING_USER_REGS GENMASK_ULL(PERF_REG_ARM64_PC, 0)

static inline bool profring_cycles_steady(void)
{
	return true;
}

static inline bool profring_irq_flag_is_real(void)
{
	return true;
}

/* Asks the MMU, whose answer an interrupt could replace.  Returns 0 if it has none. */
static inline phys_addr_t profring_mapped_to_phys(void *address)
{
	unsigned long flags;
	u64 answer;

	local_irq_save(flags);
	asm volatile("at s1e1r, %0" : : "r"(address));
	isb();
	answer = read_sysreg_par();
	local_irq_restore(flags);
	return answer & SYS_PAR_EL1_F ? 0 : (answer & GENMASK_ULL(51, 12)) | ((u64)address & 0xfff);
}

static inline bool profring_regs_64bit(struct pt_regs *regs)
{
	return !compat_user_mode(regs);
}

/* Without the pointer authentication code of a saved return address. */
static inline unsigned long profring_user_return_address(unsigned long address, unsigned long slot)
{
	return address & (TASK_SIZE_64 - 1);
}

/* As on x86-64, this avoids copy_from_user_nofault() and its check of the destination. */
static inline bool profring_copy_user(void *to, unsigned long from, size_t size)
{
	size_t left;

	from = untagged_addr(from);
	if (from >= TASK_SIZE_64 || size > TASK_SIZE_64 - from)
		return false;
	pagefault_disable();
	left = raw_copy_from_user(to, (const void __user *)from, size);
	pagefault_enable();
	return !left;
}

/* Interrupts, pseudo-NMIs too, stay masked until the entry code has saved every register. */
static inline bool profring_user_regs_saved(const struct pt_regs *interrupted)
{
	return true;
}

/* A function's caller is in the link register, which a reader asks for among the user registers. */
static inline bool profring_uprobe_before_frame(void)
{
	return false;
}

/* No unwinder that starts from given registers is exported, so this is always from here. */
static inline size_t profring_save_stack(unsigned long *ips, size_t limit, struct pt_regs *regs)
{
	return stack_trace_save(ips, limit, 0);
}

static inline u64 profring_reg_value(const struct pt_regs *regs, unsigned int reg)
{
	if (reg == PERF_REG_ARM64_PC)
		return regs->pc;
	return reg == PERF_REG_ARM64_SP ? regs->sp : regs->regs[reg];
}

#else
#error "profring supports x86-64 and little-endian arm64"
#endif

#endif /* _PROFRING_COMPAT_H */
