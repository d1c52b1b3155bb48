// SPDX-License-Identifier: GPL-2.0
/* A recording's header and its counts of records, as text. */
#include "output/text/header.h"

#include "base/escape.h"
#include "base/percent.h"
#include "decode/perf/records.h"

static __printf(2, 3) void put_line(struct buffer *out, const char *format, ...)
{
	struct buffer raw = {};
	va_list args;

	va_start(args, format);
	buffer_vprintf(&raw, format, args);
	va_end(args);
	buffer_puts(out, "# ");
	escape_terminal(out, raw.items, raw.len);
	buffer_putc(out, '\n');
	vec_free(&raw);
}

static void put_fact(struct buffer *out, const char *name, const char *value)
{
	if (value)
		put_line(out, "%s : %s", name, value);
}

static void put_event(struct buffer *out, const struct event *event)
{
	/* clang-format off */
	static const char *const fields[] = {
		"IP", "TID", "TIME", "ADDR", "READ", "CALLCHAIN", "ID", "CPU", "PERIOD", "STREAM_ID",
		"RAW", "BRANCH_STACK", "REGS_USER", "STACK_USER", "WEIGHT", "DATA_SRC", "IDENTIFIER",
		"TRANSACTION", "REGS_INTR", "PHYS_ADDR", "AUX", "CGROUP", "DATA_PAGE_SIZE",
		"CODE_PAGE_SIZE", "WEIGHT_STRUCT"
	};
	/* clang-format on */
	const struct perf_event_attr *attr = &event->attr;
	struct buffer type = {};

	for (size_t bit = 0; bit < ARRAY_SIZE(fields); bit++)
		if (attr->sample_type >> bit & 1)
			buffer_printf(&type, "%s%s", type.len ? "|" : "", fields[bit]);
	put_line(out, "event : name = %s, type = %u, config = %#llx, %s = %llu, sample_type = %s",
		 event->name, attr->type, attr->config,
		 attr->freq ? "sample_freq" : "sample_period", attr->sample_period,
		 buffer_text(&type));
	vec_free(&type);
}

void put_recording_header(struct buffer *out, const struct recording *recording)
{
	const struct host *host = &recording->host;

	put_fact(out, "hostname", host->name);
	put_fact(out, "os release", host->release);
	put_fact(out, "perf version", host->tool_version);
	put_fact(out, "arch", host->arch);
	if (host->cpus_available) {
		put_line(out, "nrcpus online : %u", host->cpus_online);
		put_line(out, "nrcpus avail : %u", host->cpus_available);
	}
	put_fact(out, "cpudesc", host->cpu);
	put_fact(out, "cpuid", host->cpuid);
	if (host->memory_kb)
		put_line(out, "total memory : %llu kB", host->memory_kb);
	put_fact(out, "cmdline", host->command);
	put_fact(out, "backend", recording_info(recording, "backend"));
	put_fact(out, "ring pages", recording_info(recording, "ring_pages"));
	vec_for_each(event, &recording->events)
		put_event(out, *event);
}

void put_record_counts(struct buffer *out, const u64 *records)
{
	u64 total = 0;

	for (u32 type = 0; type < RECORD_TYPES; type++)
		total += records[type];
	buffer_printf(out, "\nAggregated stats:\n%16s events: %10llu\n", "TOTAL", total);
	for (u32 type = 0; type < RECORD_TYPES; type++)
		if (records[type])
			buffer_printf(out, "%16s events: %10llu  (%4.1f%%)\n",
				      record_type_name(type) ?: "UNKNOWN", records[type],
				      percent(records[type], total));
}
