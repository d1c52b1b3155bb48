// SPDX-License-Identifier: GPL-2.0
#include "capture/session/features.h"

#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "base/reader.h"
#include "capture/backend/extents.h"
#include "capture/events/constant-strings.h"
#include "capture/options/system.h"
#include "capture/offcpu/wait-samples.h"
#include "decode/trace/tracing-data.h"
#include "decode/trace/words.h"

void put_string(struct buffer *out, const char *text)
{
	size_t len = strlen(text), padded = ALIGN(len + 1, 64);

	buffer_u32(out, padded);
	buffer_add(out, text, len);
	while (len++ < padded)
		buffer_putc(out, 0);
}

/* Hands @section to @recording unless it is empty, and empties it. */
static void add(struct recording *recording, u64 feature, struct buffer *section)
{
	if (section->len)
		recording_add_feature(recording, feature, section->items, section->len);
	vec_free(section);
}

static void add_string(struct recording *recording, u64 feature, const char *text)
{
	struct buffer section = {};

	put_string(&section, text);
	add(recording, feature, &section);
}

static void add_cpu_name(struct recording *recording)
{
	struct buffer line = {};
	struct reader reader = { .fd = -1 };
	undo_if_no_memory(undo_open, &reader.fd);

	if (reader_open(&reader, "/proc/cpuinfo"))
		return;
	/* An empty line ends the first CPU. */
	while (reader_line(&reader, &line) && line.len) {
		const char *value = strstr(line.items, ": ");

		if (value && !strncmp(line.items, "model name", 10))
			add_string(recording, FEATURE_CPUDESC, value + 2);
	}
	reader_close(&reader);
	vec_free(&line);
}

static void add_command_line(struct recording *recording)
{
	struct buffer words = {}, section = {};
	u32 count = 0;

	read_text(&words, "/proc/self/cmdline");
	buffer_u32(&section, 0);
	for (size_t at = 0; at < words.len; at += strlen(words.items + at) + 1, count++)
		put_string(&section, words.items + at);
	memcpy(section.items, &count, sizeof(count));
	add(recording, FEATURE_CMDLINE, &section);
	vec_free(&words);
}

/* @boot is NULL for this boot. */
static void add_host(struct recording *recording, const struct earlier_boot *boot)
{
	struct buffer section = {};
	struct utsname names;

	uname(&names);
	add_string(recording, FEATURE_HOSTNAME, boot ? boot->name : names.nodename);
	add_string(recording, FEATURE_OSRELEASE, boot ? boot->release : names.release);
	add_string(recording, FEATURE_ARCH, names.machine);
	buffer_u32(&section, boot ? boot->nr_cpus : (u32)get_nprocs_conf());
	buffer_u32(&section, boot ? boot->nr_cpus : (u32)get_nprocs());
	add(recording, FEATURE_NRCPUS, &section);
	add_cpu_name(recording);
	add_command_line(recording);
}

static void add_memory(struct recording *recording)
{
	struct buffer section = {};
	struct sysinfo memory;

	sysinfo(&memory);
	buffer_u64(&section, (u64)memory.totalram * memory.mem_unit / 1024);
	add(recording, FEATURE_TOTAL_MEM, &section);
}

/* One moment on both clocks, which turns records' times into times of day. */
static void add_clock(struct recording *recording)
{
	struct buffer section = {};
	struct timespec wall;

	/* The clock's resolution, in nanoseconds. */
	buffer_u64(&section, 1);
	add(recording, FEATURE_CLOCKID, &section);

	clock_gettime(CLOCK_REALTIME, &wall);
	/* The section's version. */
	buffer_u32(&section, 1);
	buffer_u32(&section, CLOCK_MONOTONIC);
	buffer_u64(&section, wall.tv_sec * NSEC_PER_SEC + wall.tv_nsec);
	buffer_u64(&section, monotonic_now());
	add(recording, FEATURE_CLOCK_DATA, &section);
}

static void add_groups(struct recording *recording, const struct event_plan *plan)
{
	struct buffer section = {};
	u32 count = 0;

	buffer_u32(&section, 0);
	for (u32 i = 0; i < plan->events.len; i++) {
		if (event_plan_group_size(plan, i) < 2)
			continue;
		put_string(&section, "{anon_group}");
		buffer_u32(&section, i);
		buffer_u32(&section, event_plan_group_size(plan, i));
		count++;
	}
	memcpy(section.items, &count, sizeof(count));
	section.len = count ? section.len : 0;
	add(recording, FEATURE_GROUP_DESC, &section);
}

/* The events of --off-cpu have formats of their own, in place of their counters'. */
static void add_format(struct tracing_data *data, const struct recording *recording,
		       const struct event_desc *desc, size_t index)
{
	enum wait_kind kind = index < recording->events.len && !desc->producer ?
				      wait_kind(recording->events.items[index]) :
				      WAIT_NONE;
	struct buffer format = {};

	if (kind && recording->events.items[index]->attr.type == PERF_TYPE_TRACEPOINT)
		wait_event_format(kind, &format);
	tracing_data_add(data, format.len ? "profring" : desc->name,
			 format.len ? &format : &desc->format);
	vec_free(&format);
}

static bool has_constant_strings(const struct event_desc *desc)
{
	struct event_format *format = event_desc_format(desc);
	bool found = false;

	for (size_t i = 0; format && i < format->fields.len; i++)
		found |= field_shows_constant_string(&format->fields.items[i]);
	format_free(format);
	return found;
}

void features_describe_formats(struct recording *recording, const struct event_plan *plan)
{
	struct words with_strings = {};
	struct tracing_data data = {};
	bool tracepoints = false;

	vec_for_each(event, &plan->events) {
		add_format(&data, recording, &event->desc, event - plan->events.items);
		tracepoints |= event->desc.source == SOURCE_TRACEPOINT;
		if (event->desc.source == SOURCE_TRACEPOINT && has_constant_strings(&event->desc))
			vec_push(&with_strings, xstrdup(event->desc.name));
	}
	if (tracepoints)
		constant_strings_read(&with_strings, &data.strings);
	words_free(&with_strings);
	tracing_data_finish(&data, recording);
}

/* perf looks only at whether the section is there. */
static void add_branch_stack(struct recording *recording)
{
	struct buffer section = {};

	vec_for_each(event, &recording->events) {
		if ((*event)->attr.sample_type & PERF_SAMPLE_BRANCH_STACK && !section.len)
			buffer_u64(&section, 0);
	}
	add(recording, FEATURE_BRANCH_STACK, &section);
}

void features_describe(struct recording *recording, const struct event_plan *plan,
		       struct backend *backend)
{
	const struct earlier_boot *boot = blackbox_earlier_boot(backend);
	const char *name = backend->ops->name;
	struct buffer text = {};

	add_host(recording, boot);
	/* An earlier boot had other clocks, and may have had other memory. */
	if (!boot) {
		add_clock(recording);
		add_memory(recording);
	}
	add_groups(recording, plan);
	add_branch_stack(recording);
	features_describe_formats(recording, plan);

	/*
	 * The back end is here too for perf's sake, and for pipes, which carry no section of ours.
	 */
	buffer_printf(&text, "profring " PROFRING_VERSION " (%s back end)", name);
	add_string(recording, FEATURE_VERSION, buffer_text(&text));
	text.len = 0;
	buffer_printf(&text, "backend=%s%cring_pages=%u%c", name, 0, backend->pages, 0);
	if (backend->until)
		buffer_printf(&text, "until=%llu%c", backend->until, 0);
	add(recording, FEATURE_PROFRING_INFO, &text);
}
