/* SPDX-License-Identifier: GPL-2.0 */
/* What <linux/profring_cursor.h> needs of the kernel, for a program. */
#ifndef HOST_KERNEL_H
#define HOST_KERNEL_H

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>

typedef __u8 u8;
typedef __u32 u32;
typedef __u64 u64;
typedef __s64 s64;

struct profring_cursor;

struct profring_ops {
	void (*publish)(struct profring_cursor *cursor, u64 published);
};

/* Stands for the per-CPU variables that the kernel would load. */
static volatile struct {
	u32 preempt_count;
	u64 ids;
} this_cpu;

#define ALIGN(x, a) (((x) + (a)-1) & ~((a)-1))
#define IS_ENABLED(option) 0
#define PREEMPT_DISABLE_OFFSET 1
#define PREEMPT_MASK 0xff
#define SOFTIRQ_MASK 0xff00
#define SOFTIRQ_OFFSET 0x100
#define READ_ONCE(x) (*(volatile __typeof__(x) *)&(x))
#define WRITE_ONCE(x, value) (READ_ONCE(x) = (value))
#define barrier() __atomic_signal_fence(__ATOMIC_SEQ_CST)
#define hardirq_count() (this_cpu.preempt_count & 0xf0000)
#define in_nmi() (this_cpu.preempt_count & 0xf00000)
#define in_task() (!(this_cpu.preempt_count & 0xff0100))
#define irqs_disabled() false
#define likely(x) __builtin_expect(!!(x), 1)
#define preempt_count() this_cpu.preempt_count
#define smp_store_release(to, value) __atomic_store_n(to, value, __ATOMIC_RELEASE)
#define unlikely(x) __builtin_expect(!!(x), 0)

#ifdef __x86_64__
#define CONFIG_X86_64
#define X86_EFLAGS_IF 0x200
#define native_save_fl() __builtin_ia32_readeflags_u64()
#define get_cycles() __builtin_ia32_rdtsc()
#else
static inline u64 get_cycles(void)
{
	u64 cycles;

	asm volatile("isb; mrs %0, cntvct_el0" : "=r"(cycles));
	return cycles;
}

static inline u64 cmpxchg_local(u64 *word, u64 old, u64 new)
{
	__atomic_compare_exchange_n(word, &old, new, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
	return old;
}
#endif

#endif
