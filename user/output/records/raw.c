// SPDX-License-Identifier: GPL-2.0
/* One record in hexadecimal and decoded, as perf report -D has it. */
#include "output/records/raw.h"

#include <sys/mman.h>

#include "base/escape.h"
#include "decode/trace/fields.h"
#include "decode/perf/records.h"

#define BYTES_PER_LINE 16

static void put_bytes(struct buffer *out, const struct record *record)
{
	const u8 *bytes = (const u8 *)record;

	buffer_printf(out, ".\n. ... raw event: size %u bytes\n", record->size);
	for (size_t line = 0; line < record->size; line += BYTES_PER_LINE) {
		size_t end = min(line + BYTES_PER_LINE, record->size);

		buffer_printf(out, ".  %04zx: ", line);
		for (size_t at = line; at < end; at++) {
			buffer_putc(out, ' ');
			bytes_text(&bytes[at], 1, out);
		}
		buffer_printf(out, "%*s", (int)(2 + 3 * (line + BYTES_PER_LINE - end)), "");
		for (size_t at = line; at < end; at++)
			buffer_putc(out, bytes[at] >= ' ' && bytes[at] <= '~' ? bytes[at] : '.');
		buffer_putc(out, '\n');
	}
}

static void put_sample(struct buffer *out, const struct record *record, const struct sample *sample)
{
	buffer_printf(out, "(IP, 0x%x): %d/%d: %#llx period: %llu addr: %#llx", record->misc,
		      (s32)sample->pid, (s32)sample->tid, sample->ip, sample->period, sample->addr);
	if (sample->chain)
		buffer_printf(out, "\n... FP chain: nr:%u", sample->chain_len);
	for (u32 i = 0; sample->chain && i < sample->chain_len; i++)
		buffer_printf(out, "\n..... %2u: %016llx", i, sample->chain[i]);
}

static void put_mmap(struct buffer *out, const struct mmap_record *mmap)
{
	buffer_printf(out, " %d/%d: [%#llx(%#llx) @ %#llx]: %c%c%c ", (s32)mmap->pid,
		      (s32)mmap->tid, mmap->start, mmap->len, mmap->offset,
		      mmap->prot & PROT_READ ? 'r' : '-', mmap->prot & PROT_WRITE ? 'w' : '-',
		      mmap->prot & PROT_EXEC ? 'x' : '-');
	escape_terminal(out, mmap->path, mmap->path_len);
}

static void put_body(struct buffer *out, const struct recording *recording,
		     const struct record *record, size_t size, const struct sample *trailer)
{
	struct mmap_record mmap;
	struct comm_record comm;
	struct task_record task;
	struct lost_record lost;
	u32 type = record->type;

	if ((type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2) &&
	    mmap_parse(record, size, &mmap)) {
		put_mmap(out, &mmap);
	} else if (type == PERF_RECORD_COMM && comm_parse(record, size, &comm)) {
		buffer_puts(out, comm.exec ? " exec: " : ": ");
		escape_terminal(out, comm.name, comm.name_len);
		buffer_printf(out, ":%d/%d", (s32)comm.pid, (s32)comm.tid);
	} else if ((type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT) &&
		   task_parse(record, size, &task)) {
		buffer_printf(out, "(%d:%d):(%d:%d)", (s32)task.pid, (s32)task.tid, (s32)task.ppid,
			      (s32)task.ptid);
	} else if ((type == PERF_RECORD_LOST || type == PERF_RECORD_LOST_SAMPLES) &&
		   lost_parse(recording, record, size, trailer, &lost)) {
		buffer_printf(out, ": lost:%llu", lost.count);
	}
}

void raw_put_record(struct buffer *out, struct input *input, const struct record *record)
{
	const struct recording *recording = input_recording(input);
	bool is_sample = record->type == PERF_RECORD_SAMPLE;
	struct sample sample;
	int size = is_sample ? sample_parse(recording, record, &sample) :
			       sample_parse_trailer(recording, record, &sample);

	buffer_printf(out, "\n%#llx [%#x]: event: %u\n", input_offset(input), record->size,
		      record->type);
	put_bytes(out, record);
	buffer_putc(out, '\n');
	if (sample.cpu != NO_ID)
		buffer_printf(out, "%u ", sample.cpu);
	buffer_printf(out, "%llu %#llx [%#x]: PERF_RECORD_%s", sample.time, input_offset(input),
		      record->size, record_type_name(record->type) ?: "UNKNOWN");
	if (size < 0)
		buffer_puts(out, size == -ENOENT ? ": of no known event" : ": malformed");
	else if (is_sample)
		put_sample(out, record, &sample);
	else
		put_body(out, recording, record, size, &sample);
	buffer_putc(out, '\n');
}
