// SPDX-License-Identifier: GPL-2.0
#include "capture/offcpu/wait-samples.h"

/* The kernel numbers its tracepoints from the bottom, and producers' types begin at 0x8000. */
#define FIRST_TYPE 0x7ff0

/* Each of these is one word in a sample that has no registers and no stack. */
#define USER_STATE (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

static const char *const names[] = {
	[WAIT_BLOCKED] = BLOCKED_EVENT,
	[WAIT_RUNNABLE] = RUNNABLE_EVENT,
	[WAIT_WAKER] = WAKER_EVENT,
};

_Static_assert((sizeof(u32) + sizeof(struct wait_fields)) % 8 == 0, "a sample must stay aligned");

void wait_event_declare(struct event *event, enum wait_kind kind)
{
	event->attr.type = PERF_TYPE_TRACEPOINT;
	event->attr.config = FIRST_TYPE + kind;
	event->attr.sample_type |= PERF_SAMPLE_RAW;
	event_set_name(event, names[kind], strlen(names[kind]));
}

#define put_field(text, type, member)                                                             \
	buffer_printf(text, "\tfield:%s %s;\toffset:%zu;\tsize:%zu;\tsigned:0;\n", type, #member, \
		      offsetof(struct wait_fields, member),                                       \
		      sizeof(((struct wait_fields *)0)->member))

void wait_event_format(enum wait_kind kind, struct buffer *text)
{
	size_t len = strcspn(names[kind], "-");

	buffer_printf(text, "name: %.*s_time\nID: %u\nformat:\n", (int)len, names[kind],
		      FIRST_TYPE + kind);
	put_field(text, "unsigned short", common_type);
	put_field(text, "unsigned char", common_flags);
	put_field(text, "unsigned char", common_preempt_count);
	put_field(text, "int", common_pid);
	buffer_putc(text, '\n');
	if (kind != WAIT_RUNNABLE)
		buffer_printf(text, "\tfield:char waker[%d];\toffset:%zu;\tsize:%d;\tsigned:0;\n",
			      COMM_SIZE, offsetof(struct wait_fields, waker), COMM_SIZE);
	if (kind == WAIT_BLOCKED) {
		put_field(text, "u32", waker_pid);
		put_field(text, "u32", waker_tid);
	} else if (kind == WAIT_WAKER) {
		put_field(text, "u32", tid_woken);
		put_field(text, "u32", softirq_tid);
	}
	put_field(text, "u32", cut);
	buffer_puts(text, "\nprint fmt: ");
	if (kind == WAIT_BLOCKED)
		buffer_puts(text, "\"waker=%s waker_pid=%u waker_tid=%u cut=%u\", "
				  "REC->waker, REC->waker_pid, REC->waker_tid, REC->cut\n");
	else if (kind == WAIT_WAKER)
		buffer_puts(text, "\"waker=%s tid_woken=%u cut=%u\", "
				  "REC->waker, REC->tid_woken, REC->cut\n");
	else
		buffer_puts(text, "\"cut=%u\", REC->cut\n");
}

static u64 chain_length(const struct wait *wait)
{
	const struct stack_sample *source = wait->source;
	u64 nr = 0;

	if (!wait->kernel_only)
		return source->nr;
	while (nr < source->nr && source->ips[nr] != (u64)PERF_CONTEXT_USER)
		nr++;
	return nr;
}

/* What follows the raw data: the user's registers and stack, and the cgroup. */
static void put_tail(struct buffer *out, const struct wait *wait)
{
	const u8 *end = (const u8 *)wait->source + wait->source->head.header.size;
	const u8 *tail = (const u8 *)(wait->source->ips + wait->source->nr);
	u64 type = wait->event->attr.sample_type;

	if (wait->has_raw)
		tail += sizeof(u32) + *(const unaligned_u32 *)tail;
	if (!wait->chain_only && !wait->kernel_only) {
		buffer_add(out, tail, end - tail);
		return;
	}
	for (u64 left = type & USER_STATE; left; left &= left - 1)
		buffer_u64(out, 0);
	if (type & PERF_SAMPLE_CGROUP)
		buffer_u64(out, wait->chain_only ? 0 : ((const unaligned_u64 *)end)[-1]);
}

void put_wait(struct buffer *out, const struct wait *wait)
{
	struct stack_sample sample = { wait->source->head, wait->end - wait->start,
				       chain_length(wait) };
	struct wait_fields fields = wait->fields;
	size_t start = out->len;

	sample.head.id = wait->event->ids.items[0];
	sample.head.pid = wait->pid;
	sample.head.tid = fields.common_pid = wait->tid;
	sample.head.time = wait->end;
	fields.common_type = wait->event->attr.config;
	buffer_add(out, &sample, sizeof(sample));
	buffer_add(out, wait->source->ips, sample.nr * sizeof(u64));
	buffer_u32(out, sizeof(fields));
	buffer_add(out, &fields, sizeof(fields));
	put_tail(out, wait);
	((struct record *)(out->items + start))->size = out->len - start;
}
