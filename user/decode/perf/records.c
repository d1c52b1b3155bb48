// SPDX-License-Identifier: GPL-2.0
/* Parses the records that tell of mappings, threads, kernel symbols and loss. */
#include "decode/perf/records.h"

#include <sys/mman.h>

#include "decode/perf/cursor.h"

/* In the misc of LOST_SAMPLES; newer than some <linux/perf_event.h>. */
#define LOST_SAMPLES_FILTERED (1 << 15)

static const char *const type_names[RECORD_TYPES] = {
	[PERF_RECORD_MMAP] = "MMAP",
	"LOST",
	"COMM",
	"EXIT",
	"THROTTLE",
	"UNTHROTTLE",
	"FORK",
	"READ",
	"SAMPLE",
	"MMAP2",
	"AUX",
	"ITRACE_START",
	"LOST_SAMPLES",
	"SWITCH",
	"SWITCH_CPU_WIDE",
	"NAMESPACES",
	"KSYMBOL",
	"BPF_EVENT",
	"CGROUP",
	"TEXT_POKE",
	"AUX_OUTPUT_HW_ID",
	"CALLCHAIN_DEFERRED",
	[RECORD_HEADER_ATTR] = "HEADER_ATTR",
	"HEADER_EVENT_TYPE",
	"HEADER_TRACING_DATA",
	"HEADER_BUILD_ID",
	"FINISHED_ROUND",
	"ID_INDEX",
	"AUXTRACE_INFO",
	"AUXTRACE",
	"AUXTRACE_ERROR",
	"THREAD_MAP",
	"CPU_MAP",
	"STAT_CONFIG",
	"STAT",
	"STAT_ROUND",
	"EVENT_UPDATE",
	"TIME_CONV",
	"HEADER_FEATURE",
	"COMPRESSED",
	"FINISHED_INIT",
	"COMPRESSED2",
	"BPF_METADATA",
};

const char *record_type_name(u32 type)
{
	return type < RECORD_TYPES ? type_names[type] : NULL;
}

static const char *take_rest(const struct cursor *cursor, size_t *len)
{
	*len = strnlen((const char *)cursor->next, cursor->left);
	return (const char *)cursor->next;
}

static void take_file_identity(struct cursor *cursor, u16 misc, struct mmap_record *mmap)
{
	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		const u8 *size = cursor_take(cursor, 4), *bytes = cursor_take(cursor, BUILD_ID_MAX);

		if (size && bytes) {
			mmap->build_id.size = min(*size, BUILD_ID_MAX);
			memcpy(mmap->build_id.bytes, bytes, mmap->build_id.size);
		}
		return;
	}
	mmap->major = cursor_u32(cursor);
	mmap->minor = cursor_u32(cursor);
	mmap->inode = cursor_u64(cursor);
	cursor_u64(cursor); /* the inode's generation */
}

bool mmap_parse(const struct record *record, size_t size, struct mmap_record *mmap)
{
	struct cursor cursor = { .next = record->body, .left = size };

	*mmap = (struct mmap_record){ .pid = cursor_u32(&cursor) };
	mmap->tid = cursor_u32(&cursor);
	mmap->start = cursor_u64(&cursor);
	mmap->len = cursor_u64(&cursor);
	mmap->offset = cursor_u64(&cursor);
	if (record->type == PERF_RECORD_MMAP2) {
		take_file_identity(&cursor, record->misc, mmap);
		mmap->prot = cursor_u32(&cursor);
		mmap->flags = cursor_u32(&cursor);
	} else {
		mmap->prot = record->misc & PERF_RECORD_MISC_MMAP_DATA ? PROT_READ :
									 PROT_READ | PROT_EXEC;
	}
	mmap->path = take_rest(&cursor, &mmap->path_len);
	return !cursor.overrun;
}

bool comm_parse(const struct record *record, size_t size, struct comm_record *comm)
{
	struct cursor cursor = { .next = record->body, .left = size };

	comm->pid = cursor_u32(&cursor);
	comm->tid = cursor_u32(&cursor);
	comm->exec = record->misc & PERF_RECORD_MISC_COMM_EXEC;
	comm->name = take_rest(&cursor, &comm->name_len);
	return !cursor.overrun;
}

bool task_parse(const struct record *record, size_t size, struct task_record *task)
{
	struct cursor cursor = { .next = record->body, .left = size };

	task->pid = cursor_u32(&cursor);
	task->ppid = cursor_u32(&cursor);
	task->tid = cursor_u32(&cursor);
	task->ptid = cursor_u32(&cursor);
	task->time = cursor_u64(&cursor);
	return !cursor.overrun;
}

bool ksymbol_parse(const struct record *record, size_t size, struct ksymbol_record *ksymbol)
{
	struct cursor cursor = { .next = record->body, .left = size };

	ksymbol->start = cursor_u64(&cursor);
	ksymbol->len = cursor_u32(&cursor);
	cursor_u16(&cursor); /* BPF or out-of-line code */
	ksymbol->removed = cursor_u16(&cursor) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
	ksymbol->name = take_rest(&cursor, &ksymbol->name_len);
	return !cursor.overrun;
}

bool lost_parse(const struct recording *recording, const struct record *record, size_t size,
		const struct sample *trailer, struct lost_record *lost)
{
	struct cursor cursor = { .next = record->body, .left = size };

	*lost = (struct lost_record){ .event = trailer->event,
				      .first_time = trailer->time,
				      .last_time = trailer->time,
				      .of_ring = record->type == PERF_RECORD_LOST };
	lost->filtered = !lost->of_ring && record->misc & LOST_SAMPLES_FILTERED;
	if (lost->of_ring)
		lost->event = recording_find_id(recording, cursor_u64(&cursor)) ?: lost->event;
	lost->count = cursor_u64(&cursor);
	lost->exact = lost->of_ring && cursor.left == 2 * sizeof(u64);
	if (lost->exact) {
		lost->first_time = cursor_u64(&cursor);
		lost->last_time = cursor_u64(&cursor);
	}
	return !cursor.overrun && lost->event;
}
