// SPDX-License-Identifier: GPL-2.0
/* The layout of `perf script`, which stack-collapse scripts and profile viewers parse. */
#include "output/records/printer.h"

#define FRAME_FIELDS (SCRIPT_SYM | SCRIPT_SYMOFF | SCRIPT_DSO | SCRIPT_SRCLINE)
#define USUAL_FRAME (SCRIPT_SYM | SCRIPT_SYMOFF | SCRIPT_DSO)
#define THREAD_FIELDS (SCRIPT_PID | SCRIPT_TID | SCRIPT_CPU)
#define USUAL_THREAD (SCRIPT_TID | SCRIPT_CPU)

/* All of this is as of @generation. */
struct script {
	u64 generation;
	size_t name_width;
	/* By event index: its columns once a sample of it has come, and U32_MAX until then. */
	VEC(u32) fields;
};

static void put_padded(struct buffer *out, s64 value, size_t width)
{
	size_t start = out->len;

	buffer_signed(out, value);
	align_right(out, start, width);
}

static void put_address(struct buffer *out, u64 address)
{
	size_t start = out->len;

	buffer_hex(out, address);
	align_right(out, start, 16);
}

static void put_dso(struct buffer *out, const struct frame *frame)
{
	const struct object_desc *desc = frame->object ? &frame->object->desc : NULL;

	buffer_putc(out, '(');
	if (frame->inlined)
		put_literal(out, "inlined");
	else if (!desc || desc->kind == OBJECT_KERNEL || desc->kind == OBJECT_MODULE)
		put_escaped(out, frame_dso(frame));
	else if (desc->kind == OBJECT_JIT)
		buffer_printf(out, "/tmp/perf-%u.map", desc->pid);
	else
		put_escaped(out, desc->path);
	buffer_putc(out, ')');
}

static void put_srcline(struct buffer *out, const struct frame *frame)
{
	put_literal(out, "\n  ");
	if (frame->file) {
		put_escaped(out, basename(frame->file));
		buffer_printf(out, ":%u", frame->line);
	} else {
		put_escaped(out, frame_dso(frame));
		buffer_printf(out, "[%llx]", frame->addr);
	}
}

static void render_frame(struct buffer *out, const struct frame *frame, u64 address, u32 fields)
{
	put_address(out, address);
	if (fields & SCRIPT_SYM) {
		buffer_putc(out, ' ');
		if (fields & SCRIPT_SYMOFF)
			put_function(out, frame);
		else
			put_escaped(out, frame->name);
	}
	if (fields & SCRIPT_DSO) {
		buffer_putc(out, ' ');
		put_dso(out, frame);
	}
	if (fields & SCRIPT_SRCLINE && frame->object)
		put_srcline(out, frame);
}

static void render_own(struct buffer *out, const struct frame *frame)
{
	render_frame(out, frame, frame->ip, USUAL_FRAME);
}

/* In a chain, perf gives the address within the object. */
static void render_caller(struct buffer *out, const struct frame *frame)
{
	render_frame(out, frame, frame->addr, USUAL_FRAME);
}

static void put_ids(struct buffer *out, const struct stream_thread *thread, u32 fields)
{
	if (fields & SCRIPT_PID && fields & SCRIPT_TID)
		buffer_printf(out, "%5d/%-5d ", (s32)thread->pid, (s32)thread->tid);
	else if (fields & (SCRIPT_PID | SCRIPT_TID))
		buffer_printf(out, "%5d ", (s32)(fields & SCRIPT_PID ? thread->pid : thread->tid));
	if (fields & SCRIPT_CPU && thread->cpu != NO_ID)
		buffer_printf(out, "[%03u] ", thread->cpu);
}

static void render_thread(struct buffer *out, const struct stream_thread *thread)
{
	put_ids(out, thread, USUAL_THREAD);
}

static void put_head(struct dump *dump, const struct item *item, u32 fields, bool chained)
{
	struct buffer *out = &dump->out;
	size_t start = out->len;

	if (fields & SCRIPT_COMM) {
		put_escaped(out, item->thread->view.comm);
		align_right(out, start, chained ? 0 : 16);
		buffer_putc(out, ' ');
	}
	if (((fields | (item->thread->cpu == NO_ID ? SCRIPT_CPU : 0)) & THREAD_FIELDS) ==
	    USUAL_THREAD)
		put_thread(dump, item, render_thread);
	else
		put_ids(out, item->thread, fields);
	if (fields & SCRIPT_MISC)
		buffer_printf(out, "%-6c", " KUHGg  "[item->sample.cpumode % 8]);
	if (fields & SCRIPT_TIME) {
		put_seconds(out, item->time, dump->options->nanoseconds ? 9 : 6);
		put_literal(out, ": ");
	}
	if (fields & SCRIPT_PERIOD) {
		put_padded(out, (s64)item->sample.period, 10);
		buffer_putc(out, ' ');
	}
}

static void put_name(struct dump *dump, const struct event *event)
{
	struct script *script = dump->state;
	size_t start = dump->out.len;

	put_escaped(&dump->out, event->name);
	align_right(&dump->out, start, script->name_width);
	put_literal(&dump->out, ": ");
}

static void put_payload(struct dump *dump, const struct item *item)
{
	struct buffer *text = &dump->scratch, *out = &dump->out;
	size_t start = out->len;

	text->len = 0;
	if (item->format && format_print(item->format, &item->sample, &dump->names, text)) {
		escape_terminal(out, buffer_text(text),
				text->len - (text->len && *vec_last(text) == '\n'));
		return;
	}
	/* The column before has ended in a space already. */
	text_payload(dump, item);
	if (out->len > start)
		memmove(out->items + start, out->items + start + 1, --out->len - start);
}

static void put_location(struct dump *dump, const struct item *item, u32 fields)
{
	bool usual = (fields & FRAME_FIELDS) == USUAL_FRAME;
	struct buffer *out = &dump->out;
	const struct frames *chain;
	struct frame own;

	if (!sample_has_chain(&item->sample)) {
		own_frame(dump, item, &own);
		buffer_putc(out, ' ');
		if (usual)
			return put_frame(dump, &own, 0, render_own);
		return render_frame(out, &own, own.ip, fields);
	}
	chain = item_chain(dump, item);
	vec_for_each(frame, chain) {
		put_literal(out, "\n\t");
		if (usual)
			put_frame(dump, frame, 1, render_caller);
		else
			render_frame(out, frame, frame->addr, fields);
	}
	if (chain->cut) {
		put_literal(out, "\n\t");
		render_frame(out, &(struct frame){ .name = cut_text(chain->cut)->frame }, 0,
			     fields);
	}
	buffer_putc(out, '\n');
}

static void put_branch_end(struct dump *dump, const struct item *item, u64 address, u32 fields)
{
	struct buffer *out = &dump->out;
	struct frame frame;

	symbolize_address(dump->symbolizer, &item->thread->view, address, &frame);
	if (fields & SCRIPT_BRSTACK)
		buffer_printf(out, "0x%llx", address);
	else
		put_function(out, &frame);
	if (fields & SCRIPT_DSO)
		put_dso(out, &frame);
	buffer_putc(out, '/');
}

static void put_branches(struct dump *dump, const struct item *item, u32 fields)
{
	for (u32 i = 0; i < item->sample.nr_branches; i++) {
		const struct branch *branch = &item->sample.branches[i];
		u64 flags = branch->flags;

		buffer_putc(&dump->out, ' ');
		put_branch_end(dump, item, branch->from, fields);
		put_branch_end(dump, item, branch->to, fields);
		buffer_printf(&dump->out, "%c/%c/%c/%llu/ ",
			      "-MPM"[flags & (BRANCH_MISPREDICTED | BRANCH_PREDICTED)],
			      flags & BRANCH_IN_TX ? 'X' : '-', flags & BRANCH_ABORT ? 'A' : '-',
			      BRANCH_CYCLES(flags));
	}
}

static u32 fields_of(struct dump *dump, const struct event *event)
{
	struct script *script = dump->state;
	u32 *fields;

	if (unlikely(script->generation != dump->generation)) {
		script->generation = dump->generation;
		script->name_width = script->fields.len = 0;
		vec_for_each(each, &stream_recording(dump->stream)->events) {
			script->name_width = max(script->name_width, strlen((*each)->name));
			vec_push(&script->fields, U32_MAX);
		}
	}
	fields = &script->fields.items[event->index];
	if (unlikely(*fields == U32_MAX))
		*fields = script_fields_of(&dump->options->fields, event, dump->warnings);
	return *fields;
}

static void script_item(struct dump *dump, const struct item *item)
{
	const struct sample *sample = &item->sample;
	u32 fields = item_is_sample(item) ? fields_of(dump, sample->event) : 0;
	struct buffer *out = &dump->out;

	if (!fields)
		return;
	put_head(dump, item, fields, fields & SCRIPT_IP && sample_has_chain(sample));
	if (fields & SCRIPT_EVENT)
		put_name(dump, sample->event);
	if (fields & SCRIPT_TRACE)
		put_payload(dump, item);
	if (fields & SCRIPT_ADDR)
		put_address(out, sample->addr);
	if (fields & SCRIPT_WEIGHT)
		put_padded(out, (s64)sample->weight, 16);
	if (fields & SCRIPT_IP)
		put_location(dump, item, fields);
	if (fields & (SCRIPT_BRSTACK | SCRIPT_BRSTACKSYM))
		put_branches(dump, item, fields);
	if (fields & SCRIPT_PHYS_ADDR)
		put_address(out, sample->phys_addr);
	buffer_putc(out, '\n');
}

static void script_end(struct dump *dump)
{
	struct script *script = dump->state;

	vec_free(&script->fields);
}

const struct printer script_printer = {
	.state_size = sizeof(struct script),
	.item = script_item,
	.end = script_end,
};
