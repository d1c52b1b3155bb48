// SPDX-License-Identifier: GPL-2.0
/* What a recording says of itself (--header), and how many records it has (--stats). */
#include "decode/records.h"
#include "output/report/terminal.h"

static void put_fact(struct view *view, const char *name, const char *value)
{
	if (value)
		put_comment(view, "%s : %s", name, value);
}

static void put_event(struct view *view, const struct event *event)
{
	static const char *const fields[] = {
		"IP",
		"TID",
		"TIME",
		"ADDR",
		"READ",
		"CALLCHAIN",
		"ID",
		"CPU",
		"PERIOD",
		"STREAM_ID",
		"RAW",
		"BRANCH_STACK",
		"REGS_USER",
		"STACK_USER",
		"WEIGHT",
		"DATA_SRC",
		"IDENTIFIER",
		"TRANSACTION",
		"REGS_INTR",
		"PHYS_ADDR",
		"AUX",
		"CGROUP",
		"DATA_PAGE_SIZE",
		"CODE_PAGE_SIZE",
		"WEIGHT_STRUCT",
	};
	const struct perf_event_attr *attr = &event->attr;
	struct buffer type = {};

	for (size_t bit = 0; bit < ARRAY_SIZE(fields); bit++)
		if (attr->sample_type >> bit & 1)
			buffer_printf(&type, "%s%s", type.len ? "|" : "", fields[bit]);
	put_comment(
		view, "event : name = %s, type = %u, config = %#llx, %s = %llu, sample_type = %s",
		event->name, attr->type, attr->config, attr->freq ? "sample_freq" : "sample_period",
		attr->sample_period, buffer_text(&type));
	vec_free(&type);
}

static void put_recording(struct view *view, const struct recording *recording)
{
	const struct host *host = &recording->host;

	put_fact(view, "hostname", host->name);
	put_fact(view, "os release", host->release);
	put_fact(view, "perf version", host->tool_version);
	put_fact(view, "arch", host->arch);
	if (host->cpus_available) {
		put_comment(view, "nrcpus online : %u", host->cpus_online);
		put_comment(view, "nrcpus avail : %u", host->cpus_available);
	}
	put_fact(view, "cpudesc", host->cpu);
	put_fact(view, "cpuid", host->cpuid);
	if (host->memory_kb)
		put_comment(view, "total memory : %llu kB", host->memory_kb);
	put_fact(view, "cmdline", host->command);
	put_fact(view, "backend", recording_info(recording, "backend"));
	put_fact(view, "ring pages", recording_info(recording, "ring_pages"));
	vec_for_each(event, &recording->events)
		put_event(view, *event);
}

static void put_time(struct view *view, const char *name, u64 time)
{
	put_comment(view, "%s : %llu.%06llu", name, time / NSEC_PER_SEC,
		    time % NSEC_PER_SEC / NSEC_PER_USEC);
}

void put_header(struct view *view)
{
	const struct report *report = view->report;

	if (!view->options->header)
		return;
	vec_for_each(recording, &report->recordings) {
		put_comment(view, "========");
		put_recording(view, *recording);
	}
	if (report->last_time) {
		put_time(view, "time of first sample", report->first_time);
		put_time(view, "time of last sample", report->last_time);
		put_comment(view, "sample duration : %.3f ms",
			    (double)(report->last_time - report->first_time) / NSEC_PER_MSEC);
	}
	put_comment(view, "========");
	put_comment(view, "%s", "");
}

static void put_stats(struct view *view)
{
	const u64 *records = view->report->records;
	struct buffer *out = &view->text;
	u64 total = 0;

	for (u32 type = 0; type < RECORD_TYPES; type++)
		total += records[type];
	buffer_printf(out, "\nAggregated stats:\n%16s events: %10llu\n", "TOTAL", total);
	for (u32 type = 0; type < RECORD_TYPES; type++)
		if (records[type])
			buffer_printf(out, "%16s events: %10llu  (%4.1f%%)\n",
				      record_type_name(type) ?: "UNKNOWN", records[type],
				      percent(records[type], total));

	vec_for_each(each, &view->histograms) {
		const struct histogram *histogram = *each;

		if (!histogram->total.samples && !histogram->lost)
			continue;
		put_name(out, histogram->event->name, 0);
		buffer_printf(out, " stats:\n%16s events: %10llu\n", "SAMPLE",
			      histogram->total.samples);
		if (histogram->lost)
			buffer_printf(out, "%16s events: %10llu\n", "LOST_SAMPLES",
				      histogram->lost);
	}
}

int render_summary(struct view *view, struct error *err)
{
	(void)err;
	put_header(view);
	if (view->options->stats)
		put_stats(view);
	return 0;
}
