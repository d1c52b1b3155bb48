// SPDX-License-Identifier: GPL-2.0
#include "capture/features.h"

#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "base/reader.h"
#include "capture/extents.h"
#include "capture/system.h"

void put_u32(struct buffer *out, u32 value)
{
	buffer_add(out, &value, sizeof(value));
}

void put_u64(struct buffer *out, u64 value)
{
	buffer_add(out, &value, sizeof(value));
}

void put_string(struct buffer *out, const char *text)
{
	size_t len = strlen(text), padded = ALIGN(len + 1, 64);

	put_u32(out, padded);
	buffer_add(out, text, len);
	while (len++ < padded)
		buffer_putc(out, 0);
}

static void put_terminated(struct buffer *out, const char *text, size_t len)
{
	buffer_add(out, text, len);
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
	struct reader reader;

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
	put_u32(&section, 0);
	for (size_t at = 0; at < words.len; at += strlen(words.items + at) + 1, count++)
		put_string(&section, words.items + at);
	memcpy(section.items, &count, sizeof(count));
	add(recording, FEATURE_CMDLINE, &section);
	vec_free(&words);
}

static void add_host(struct recording *recording)
{
	struct buffer section = {};
	struct sysinfo memory;
	struct utsname names;

	uname(&names);
	add_string(recording, FEATURE_HOSTNAME, names.nodename);
	add_string(recording, FEATURE_OSRELEASE, names.release);
	add_string(recording, FEATURE_ARCH, names.machine);
	put_u32(&section, get_nprocs_conf());
	put_u32(&section, get_nprocs());
	add(recording, FEATURE_NRCPUS, &section);
	sysinfo(&memory);
	put_u64(&section, (u64)memory.totalram * memory.mem_unit / 1024);
	add(recording, FEATURE_TOTAL_MEM, &section);
	add_cpu_name(recording);
	add_command_line(recording);
}

/* One moment on both clocks, which turns records' times into times of day. */
static void add_clock(struct recording *recording)
{
	struct buffer section = {};
	struct timespec wall;

	/* The clock's resolution, in nanoseconds. */
	put_u64(&section, 1);
	add(recording, FEATURE_CLOCKID, &section);

	clock_gettime(CLOCK_REALTIME, &wall);
	/* The section's version. */
	put_u32(&section, 1);
	put_u32(&section, CLOCK_MONOTONIC);
	put_u64(&section, wall.tv_sec * NSEC_PER_SEC + wall.tv_nsec);
	put_u64(&section, monotonic_now());
	add(recording, FEATURE_CLOCK_DATA, &section);
}

static void add_groups(struct recording *recording, const struct event_plan *plan)
{
	struct buffer section = {};
	u32 count = 0;

	put_u32(&section, 0);
	for (u32 i = 0; i < plan->events.len; i++) {
		if (event_plan_group_size(plan, i) < 2)
			continue;
		put_string(&section, "{anon_group}");
		put_u32(&section, i);
		put_u32(&section, event_plan_group_size(plan, i));
		count++;
	}
	memcpy(section.items, &count, sizeof(count));
	section.len = count ? section.len : 0;
	add(recording, FEATURE_GROUP_DESC, &section);
}

static void put_file(struct buffer *out, const char *name, const char *text)
{
	put_terminated(out, name, strlen(name));
	put_u64(out, strlen(text));
	buffer_puts(out, text);
}

/* The layout of ftrace's own ring. No record here has it, but readers insist on some. */
static void put_tracing_head(struct buffer *out)
{
	static const char magic[] = "\x17\x08\x44tracing0.6";

	buffer_add(out, magic, sizeof(magic));
	buffer_putc(out, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	buffer_putc(out, sizeof(long));
	put_u32(out, sysconf(_SC_PAGESIZE));
	put_file(out, "header_page",
		 "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
		 "\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
		 "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
		 "\tfield: char data;\toffset:16;\tsize:4080;\tsigned:1;\n");
	put_file(out, "header_event", "# unused\n");
	/* No formats of ftrace's own. */
	put_u32(out, 0);
}

/* The strings that some tracepoints give by address alone. */
static void put_constant_strings(struct buffer *out, bool wanted)
{
	struct buffer text = {};
	struct error ignored;
	int tracefs = wanted ? tracefs_open(&ignored) : -1;

	if (tracefs >= 0) {
		read_text(&text, "/proc/self/fd/%d/printk_formats", tracefs);
		close(tracefs);
	}
	put_u32(out, text.len);
	buffer_add(out, buffer_text(&text), text.len);
	vec_free(&text);
}

/* Each event goes in as a system of its own, which readers take as they take any other. */
static void add_tracing_data(struct recording *recording, const struct event_plan *plan)
{
	struct buffer section = {};
	bool tracepoints = false;
	u32 count = 0;

	vec_for_each(event, &plan->events)
		count += !!event->desc.format.len;
	if (!count)
		return;
	put_tracing_head(&section);
	put_u32(&section, count);
	vec_for_each(event, &plan->events) {
		const struct event_desc *desc = &event->desc;

		if (!desc->format.len)
			continue;
		put_terminated(&section, desc->name, strcspn(desc->name, ":"));
		put_u32(&section, 1);
		put_u64(&section, desc->format.len);
		buffer_add(&section, desc->format.items, desc->format.len);
		tracepoints |= desc->source == SOURCE_TRACEPOINT;
	}
	/* No kallsyms before the strings, and no saved command names after them. */
	put_u32(&section, 0);
	put_constant_strings(&section, tracepoints);
	put_u64(&section, 0);
	add(recording, FEATURE_TRACING_DATA, &section);
}

void features_describe(struct recording *recording, const struct event_plan *plan,
		       const char *backend, u32 ring_pages)
{
	struct buffer text = {};

	add_host(recording);
	add_clock(recording);
	add_groups(recording, plan);
	add_tracing_data(recording, plan);

	/*
	 * The back end is here too for perf's sake, and for pipes, which carry no section of ours.
	 */
	buffer_printf(&text, "profring " PROFRING_VERSION " (%s back end)", backend);
	add_string(recording, FEATURE_VERSION, buffer_text(&text));
	text.len = 0;
	buffer_printf(&text, "backend=%s%cring_pages=%u%c", backend, 0, ring_pages, 0);
	add(recording, FEATURE_PROFRING_INFO, &text);
}
