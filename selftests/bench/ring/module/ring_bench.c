// SPDX-License-Identifier: GPL-2.0
/* Timed loops that write records into profring and into its peers. */
#include <linux/debugfs.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/profring.h>
#include <linux/relay.h>
#include <linux/ring_buffer.h>
#include <linux/ktime.h>
#include <linux/uaccess.h>
#include <linux/version.h>

#include "../ring_bench.h"

#define CREATE_TRACE_POINTS
#include "ring_bench_trace.h"

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0)
#define ftrace_commit(buffer, event) ring_buffer_unlock_commit(buffer, event)
#else
#define ftrace_commit(buffer, event) ring_buffer_unlock_commit(buffer)
#endif

#define RELAY_SUBBUFFERS 16

static DEFINE_PROFRING_EVENT(blob, "bench:blob");
PROFRING_EVENT(typed, "bench:typed", PROFRING_INT(u64, address), PROFRING_INT(u32, index),
	       PROFRING_INT(u32, length));

PROFRING_EVENT(text, "bench:text", PROFRING_INT(u32, index), PROFRING_STRING(name));

static struct {
	struct profring_event event;
	char name[32];
} crowd[BENCH_CROWD];

static u8 payload[BENCH_MAX_PAYLOAD] __aligned(64), scratch[BENCH_MAX_PAYLOAD] __aligned(64);
static struct trace_buffer *ftrace_ring;
static struct rchan *relay;

/* A compiler that knows a buffer's size copies in its own way, and does not call memcpy(). */
static __always_inline void *hidden(void *buffer)
{
	OPTIMIZER_HIDE_VAR(buffer);
	return buffer;
}

static __always_inline void write_blob(u32 size)
{
	struct profring_handle handle;

	if (!profring_output_begin(&handle, &blob, size)) {
		profring_output_copy(&handle, hidden(payload), size);
		profring_output_end(&handle);
	}
}

static __always_inline void write_in_place(u32 index, u32 size)
{
	struct profring_handle handle;
	struct typed_fields *fields = profring_reserve(&handle, typed);

	if (fields) {
		fields->address = (unsigned long)payload;
		fields->index = index;
		fields->length = size;
		profring_output_end(&handle);
	}
}

static __always_inline void write_ftrace(u32 size)
{
	struct ring_buffer_event *event = ring_buffer_lock_reserve(ftrace_ring, size);

	if (event) {
		memcpy(ring_buffer_event_data(event), payload, size);
		ftrace_commit(ftrace_ring, event);
	}
}

static __always_inline void write_typed_ftrace(u32 index, u32 size)
{
	struct ring_buffer_event *event =
		ring_buffer_lock_reserve(ftrace_ring, sizeof(struct typed_fields));

	if (event) {
		*(struct typed_fields *)ring_buffer_event_data(event) =
			(struct typed_fields){ (unsigned long)payload, index, size };
		ftrace_commit(ftrace_ring, event);
	}
}

static __always_inline void write_typed_relay(u32 index, u32 size)
{
	struct typed_fields fields = { (unsigned long)payload, index, size };

	relay_write(relay, &fields, sizeof(fields));
}

/* Flattened, so that a peer whose header is inline stays so with two callers. */
#define DEFINE_LOOP(name, statement)                                                  \
	static noinline __attribute__((flatten)) void loop_##name(u32 size, u32 left) \
	{                                                                             \
		for (; left; left--) {                                                \
			statement;                                                    \
			barrier();                                                    \
		}                                                                     \
	}

/* The size is hidden anew each time round, so that no work on it moves out of the loop. */
#define DEFINE_SIZED_LOOP(name, statement) DEFINE_LOOP(name, OPTIMIZER_HIDE_VAR(size); statement)

DEFINE_LOOP(empty, barrier())
DEFINE_LOOP(clock, ktime_get_mono_fast_ns())
DEFINE_LOOP(typed, profring_emit(typed, (unsigned long)payload, left, size))
DEFINE_LOOP(text, profring_emit(text, left, hidden((void *)"eth0")))
DEFINE_LOOP(in_place, write_in_place(left, size))
DEFINE_LOOP(typed_tracepoint, trace_bench_typed((unsigned long)payload, left, size))
DEFINE_LOOP(typed_ftrace_ring, write_typed_ftrace(left, size))
DEFINE_LOOP(typed_relay, write_typed_relay(left, size))
DEFINE_LOOP(printk, profring_printk("irq %u status %#x\n", left, size))
DEFINE_LOOP(printk_string, profring_printk("irq %u status %#x on %s\n", left, size, "eth0"))
DEFINE_LOOP(trace_printk, trace_printk("irq %u status %#x\n", left, size))
DEFINE_SIZED_LOOP(memcpy, memcpy(hidden(scratch), hidden(payload), size))
DEFINE_SIZED_LOOP(blob, write_blob(size))
DEFINE_SIZED_LOOP(tracepoint, trace_bench_payload(payload, size))
DEFINE_SIZED_LOOP(ftrace_ring, write_ftrace(size))
DEFINE_SIZED_LOOP(relay, relay_write(relay, payload, size))

/* bench-ring takes the code of a call site from the sizes of these two functions for each writer. */
#define DEFINE_SITES(name, statement)                                   \
	static noinline __used void sites_1_##name(u32 index, u32 size) \
	{                                                               \
		statement;                                              \
	}                                                               \
	static noinline __used void sites_5_##name(u32 index, u32 size) \
	{                                                               \
		statement;                                              \
		statement;                                              \
		statement;                                              \
		statement;                                              \
		statement;                                              \
	}

DEFINE_SITES(emit, profring_emit(typed, (unsigned long)payload, index, size))
DEFINE_SITES(emit_string, profring_emit(text, index, "eth0"))
DEFINE_SITES(reserve, write_in_place(index, size))
DEFINE_SITES(output_begin, write_blob(16))
DEFINE_SITES(printk, profring_printk("irq %u status %#x\n", index, size))
DEFINE_SITES(printk_string, profring_printk("irq %u status %#x on %s\n", index, size, "eth0"))
DEFINE_SITES(tracepoint, trace_bench_typed((unsigned long)payload, index, size))

/* The write path knows its context only by the preemption count. */
static void loop_typed_in_irq(u32 size, u32 count)
{
	__preempt_count_add(HARDIRQ_OFFSET);
	loop_typed(size, count);
	__preempt_count_sub(HARDIRQ_OFFSET);
}

static void (*const loops[BENCH_LOOPS])(u32 size, u32 count) = {
	[BENCH_EMPTY] = loop_empty,
	[BENCH_MEMCPY] = loop_memcpy,
	[BENCH_CLOCK] = loop_clock,
	[BENCH_BLOB] = loop_blob,
	[BENCH_TYPED] = loop_typed,
	[BENCH_TEXT] = loop_text,
	[BENCH_IN_PLACE] = loop_in_place,
	[BENCH_TRACEPOINT] = loop_tracepoint,
	[BENCH_FTRACE_RING] = loop_ftrace_ring,
	[BENCH_RELAY] = loop_relay,
	[BENCH_TYPED_IN_IRQ] = loop_typed_in_irq,
	[BENCH_TYPED_TRACEPOINT] = loop_typed_tracepoint,
	[BENCH_TYPED_FTRACE_RING] = loop_typed_ftrace_ring,
	[BENCH_TYPED_RELAY] = loop_typed_relay,
	[BENCH_PRINTK] = loop_printk,
	[BENCH_PRINTK_STRING] = loop_printk_string,
	[BENCH_TRACE_PRINTK] = loop_trace_printk,
};

/* Empties the rings that have no reader, and returns whether @run's held all that it wrote. */
static bool drain(const struct bench_run *run)
{
	bool whole = true;

	if (run->loop == BENCH_FTRACE_RING || run->loop == BENCH_TYPED_FTRACE_RING) {
		whole = ring_buffer_entries(ftrace_ring) == run->count;
		ring_buffer_reset(ftrace_ring);
	} else if (run->loop == BENCH_RELAY || run->loop == BENCH_TYPED_RELAY) {
		whole = !relay_buf_full(*raw_cpu_ptr(relay->buf));
		relay_reset(relay);
	}
	return whole;
}

static long time_loop(const struct bench_run __user *from)
{
	struct bench_run run;
	u64 start, elapsed;

	if (copy_from_user(&run, from, sizeof(run)))
		return -EFAULT;
	if (run.loop >= BENCH_LOOPS || run.size > BENCH_MAX_PAYLOAD || run.count > BENCH_BATCH)
		return -EINVAL;
	local_irq_disable();
	start = ktime_get_ns();
	loops[run.loop](run.size, run.count);
	elapsed = ktime_get_ns() - start;
	local_irq_enable();
	return drain(&run) ? elapsed : -ENOSPC;
}

static int add_crowd(void)
{
	int err = 0;

	for (int i = 0; i < BENCH_CROWD && !err; i++) {
		if (crowd[i].event.name)
			return -EEXIST;
		snprintf(crowd[i].name, sizeof(crowd[i].name), "bench:typed_%d", i);
		crowd[i].event.name = crowd[i].name;
		crowd[i].event.fields = typed.fields;
		err = profring_event_register(&crowd[i].event);
	}
	return err;
}

static long bench_ioctl(struct file *file, unsigned int command, unsigned long arg)
{
	if (command == BENCH_RUN)
		return time_loop((void __user *)arg);
	return command == BENCH_ADD_CROWD ? add_crowd() : -ENOTTY;
}

static const struct file_operations bench_fops = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = bench_ioctl,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "ring_bench",
	.fops = &bench_fops,
};

static void clean_up(void)
{
	for (int i = 0; i < BENCH_CROWD; i++)
		profring_event_unregister(&crowd[i].event);
	profring_event_unregister(&text);
	profring_event_unregister(&typed);
	profring_event_unregister(&blob);
	relay_close(relay);
	if (ftrace_ring)
		ring_buffer_free(ftrace_ring);
}

static struct dentry *create_file(const char *name, struct dentry *parent, umode_t mode,
				  struct rchan_buf *buffer, int *is_global)
{
	return debugfs_create_file(name, mode, parent, buffer, &relay_file_operations);
}

static int remove_file(struct dentry *dentry)
{
	debugfs_remove(dentry);
	return 0;
}

/* Not const, for Linux 5.10. */
static struct rchan_callbacks relay_callbacks = {
	.create_buf_file = create_file,
	.remove_buf_file = remove_file,
};

static int __init bench_init(void)
{
	int err = -ENOMEM;

	ftrace_ring = ring_buffer_alloc(BENCH_RING_SIZE, 0);
	relay = relay_open("ring_bench", NULL, BENCH_RING_SIZE / RELAY_SUBBUFFERS, RELAY_SUBBUFFERS,
			   &relay_callbacks, NULL);
	if (ftrace_ring && relay)
		err = profring_event_register(&blob)	      ?:
			      profring_event_register(&typed) ?:
								profring_event_register(&text);
	if (!err)
		err = misc_register(&device);
	if (err)
		clean_up();
	return err;
}

static void __exit bench_exit(void)
{
	misc_deregister(&device);
	clean_up();
}

module_init(bench_init);
module_exit(bench_exit);
MODULE_DESCRIPTION("The writing end of profring's ring benchmark");
MODULE_LICENSE("GPL");
