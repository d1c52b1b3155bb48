/* SPDX-License-Identifier: GPL-2.0 */
/* All that differs between the kernels and the architectures that profring supports. */
#ifndef _PROFRING_COMPAT_H
#define _PROFRING_COMPAT_H

#include <linux/compat.h>
#include <linux/mm.h>
#include <linux/ptrace.h>
#include <linux/stacktrace.h>
#include <linux/version.h>
#include <asm/perf_regs.h>

#if LINUX_VERSION_MAJOR == 6 && LINUX_VERSION_PATCHLEVEL < 3
static inline void vm_flags_set(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags |= flags;
}

static inline void vm_flags_clear(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags &= ~flags;
}
#endif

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

static inline bool profring_regs_64bit(struct pt_regs *regs)
{
	return user_64bit_mode(regs);
}

static inline unsigned long profring_user_code_address(unsigned long address)
{
	return address;
}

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

static inline bool profring_regs_64bit(struct pt_regs *regs)
{
	return !compat_user_mode(regs);
}

/* Without the pointer authentication code of a saved return address. */
static inline unsigned long profring_user_code_address(unsigned long address)
{
	return address & (TASK_SIZE_64 - 1);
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
