// SPDX-License-Identifier: GPL-2.0
/* The out-of-line half of <linux/profring.h>.  Every caller has preemption off. */
#include <linux/bug.h>
#include <linux/export.h>
#include <linux/profring.h>
#include <linux/slab.h>

#include "filter.h"
#include "loss.h"
#include "output.h"
#include "registry.h"
#include "sample.h"
#include "session.h"

/* One for each of task, softirq, IRQ and NMI. */
#define MAX_STAGED 4

/* A typed record that is filled outside the ring, since a filter has yet to see it. */
struct profring_stage {
	struct profring_tap *tap;
	unsigned long ip;
	u32 size; /* also puts @raw at 4 modulo 8, as in the ring */
	u8 raw[PROFRING_MAX_PAYLOAD];
};

/* Sets up a producer's tap on the ring's CPU. */
int profring_output_prepare(struct profring_ring *ring, const struct profring_source *source)
{
	struct profring_stream *stream = &per_cpu_ptr(source->taps, ring->cpu)->stream;

	stream->type = source->entry->type;
	if (source->attr.sample_type == (PROFRING_SAMPLE_BASE | PERF_SAMPLE_RAW) &&
	    !source->tests && source->session->pid_ns == &init_pid_ns)
		stream->inline_below = PROFRING_MAX_PAYLOAD + 1;
	if (!source->tests || ring->stages)
		return 0;
	ring->stages = kvmalloc_node(MAX_STAGED * sizeof(*ring->stages), GFP_KERNEL_ACCOUNT,
				     cpu_to_node(ring->cpu));
	return ring->stages ? 0 : -ENOMEM;
}

static int check(const struct profring_stream *stream, size_t size)
{
	if (!stream->cursor)
		return -ENOENT;
	return size > PROFRING_MAX_PAYLOAD ? -E2BIG : 0;
}

/* Points the handle at as much of its remaining bytes as follow @position in one block. */
static void seek(struct profring_handle *handle, u64 position)
{
	size_t left;

	handle->addr = profring_ring_block(profring_ring_of(handle->cursor), position, &left);
	handle->page = (position + left) >> PAGE_SHIFT;
	handle->size = min(left, handle->rest);
	handle->rest -= handle->size;
}

int __profring_begin(struct profring_handle *handle, struct profring_stream *stream, size_t size,
		     unsigned long ip)
{
	struct profring_origin origin = { .ip = ip, .kernel_ip = _RET_IP_, .period = 1 };
	int err = check(stream, size);
	void *raw;

	if (err)
		return err;
	raw = profring_sample_begin(profring_tap_of(stream), &origin, size);
	if (!raw)
		return -ENOSPC;
	*handle = (struct profring_handle){ .cursor = stream->cursor, .rest = size };
	seek(handle, raw - profring_ring_of(stream->cursor)->data);
	return 0;
}
EXPORT_SYMBOL_GPL(__profring_begin);

/* Copies, or clears if @buf is NULL, across as many blocks as it takes. */
void __profring_step(struct profring_handle *handle, const void *buf, size_t size)
{
	if (WARN_ONCE(size > handle->size + handle->rest, "profring: copy past the reservation\n"))
		return;
	while (size) {
		size_t part;

		if (!handle->size)
			seek(handle, (u64)handle->page << PAGE_SHIFT);
		part = min(size, handle->size);
		if (buf) {
			memcpy(handle->addr, buf, part);
			buf += part;
		} else {
			memset(handle->addr, 0, part);
		}
		handle->addr += part;
		handle->size -= part;
		size -= part;
	}
}
EXPORT_SYMBOL_GPL(__profring_step);

static void *stage(struct profring_handle *handle, struct profring_tap *tap, size_t size,
		   unsigned long ip)
{
	struct profring_ring *ring = profring_ring_of(handle->cursor);

	if (ring->staged == MAX_STAGED) {
		profring_cursor_enter(handle->cursor);
		profring_loss_count(tap);
		profring_cursor_leave(handle->cursor);
		return NULL;
	}
	/* Need not be atomic: whoever interrupts it restores the count. */
	handle->stage = &ring->stages[ring->staged++];
	barrier();
	handle->stage->tap = tap;
	handle->stage->ip = ip;
	handle->stage->size = size;
	return handle->stage->raw;
}

static int unstage(const struct profring_handle *handle, unsigned long caller)
{
	const struct profring_stage *stage = handle->stage;
	struct profring_origin origin = { .ip = stage->ip, .kernel_ip = caller, .period = 1 };
	int err = 0;

	if (!profring_filter_accepts(stage->tap->source->tests, stage->raw, stage->size))
		err = -ENOENT;
	else if (!profring_sample_write(stage->tap, &origin, stage->raw, stage->size))
		err = -ENOSPC;
	barrier();
	profring_ring_of(handle->cursor)->staged--;
	return err;
}

/* As __profring_begin(), but for a typed event, whose raw data must be in one piece. */
int __profring_reserve(struct profring_handle *handle, struct profring_stream *stream, size_t size,
		       unsigned long ip)
{
	struct profring_origin origin = { .ip = ip, .kernel_ip = _RET_IP_, .period = 1 };
	struct profring_tap *tap = profring_tap_of(stream);
	struct profring_common *common;
	int err = check(stream, size);

	if (err)
		return err;
	*handle = (struct profring_handle){ .cursor = stream->cursor };
	if (tap->source->tests)
		common = stage(handle, tap, size, ip);
	else
		common = profring_sample_begin(tap, &origin, size);
	if (!common)
		return -ENOSPC;
	*common = (struct profring_common){
		.type = stream->type,
		.pid = task_pid_nr_ns(current, tap->source->session->pid_ns),
	};
	handle->addr = common + 1;
	return 0;
}
EXPORT_SYMBOL_GPL(__profring_reserve);

/* The end of a record that was staged, or not written to its end. */
int __profring_finish(struct profring_handle *handle)
{
	if (handle->stage)
		return unstage(handle, _RET_IP_);
	__profring_step(handle, NULL, handle->size + handle->rest);
	profring_cursor_leave(handle->cursor);
	return 0;
}
EXPORT_SYMBOL_GPL(__profring_finish);
