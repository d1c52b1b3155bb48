// SPDX-License-Identifier: GPL-2.0
#include "capture/events/lookup.h"

#include <ctype.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/profring_abi.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "capture/events/device.h"
#include "capture/events/hardware.h"
#include "capture/events/kernel-names.h"
#include "capture/options/system.h"
#include "decode/module/dense.h"
#include "decode/perf/event-names.h"
#include "decode/trace/fields.h"
#include "decode/trace/probe-fields.h"

#define TRACEFS "/sys/kernel/tracing"

void event_desc_free(struct event_desc *desc)
{
	free(desc->name);
	vec_free(&desc->format);
}

void event_descs_free(struct event_descs *descs)
{
	vec_for_each(desc, descs)
		event_desc_free(desc);
	vec_free(descs);
}

bool event_desc_is_probe(const struct event_desc *desc)
{
	return desc->format.len &&
	       memmem(desc->format.items, desc->format.len, PROBE_PREFIX, strlen(PROBE_PREFIX));
}

struct event_format *event_desc_format(const struct event_desc *desc)
{
	char *system = xstrndup(desc->name, strcspn(desc->name, ":"));
	struct event_format *format =
		format_parse(system, desc->format.items, desc->format.len, false, sizeof(long));
	struct utsname machine;

	/* A probe has another name in tracefs than the one that was typed. */
	if (format && event_desc_is_probe(desc))
		format->name = arena_strndup(&format->arena, desc->name, strlen(desc->name));
	if (format && !uname(&machine))
		format_name_syscalls(format, machine.machine);
	free(system);
	return format;
}

u32 event_desc_offset(const struct event_desc *desc, const char *name)
{
	struct event_format *format = event_desc_format(desc);
	const struct field *field = format ? format_field(format, name) : NULL;
	u32 offset = field ? field->offset : 0;

	format_free(format);
	return offset;
}

static bool add_counter(struct event_descs *descs, const char *name, u32 type, u64 config)
{
	vec_push(descs, { .name = xstrdup(name),
			  .source = type == PERF_TYPE_SOFTWARE ? SOURCE_SOFTWARE : SOURCE_HARDWARE,
			  .type = type,
			  .config = config });
	return true;
}

bool lookup_counter(struct event_descs *descs, const char *name)
{
	size_t len = strlen(name);
	struct generic_event generic;

	if (generic_event_named(name, &generic))
		return add_counter(descs, name, generic.type, generic.config);
	if (*name != 'r' || len < 2 || len > 17 ||
	    strspn(name + 1, "0123456789abcdefABCDEF") != len - 1)
		return false;
	return add_counter(descs, name, PERF_TYPE_RAW, strtoull(name + 1, NULL, 16));
}

const char *why_silent(const struct event_desc *desc)
{
	if (desc->source == SOURCE_SOFTWARE && desc->config == PERF_COUNT_SW_BPF_OUTPUT)
		return "only a BPF program that holds its descriptor can write to it";
	if (desc->source == SOURCE_TRACEPOINT && !strncmp(desc->name, "ftrace:", 7) &&
	    strcmp(desc->name, FUNCTION_TRACER) != 0)
		return "it goes to ftrace's buffer only; write marks to " PROFRING_DEVICE
		       ", and record user:marker";
	return NULL;
}

bool counter_exists(const struct event_desc *desc)
{
	struct planned event = { .attr = { .size = PERF_ATTR_SIZE,
					   .type = desc->type,
					   .config = desc->config,
					   .sample_period = 1000000,
					   .exclude_kernel = 1,
					   .exclude_hv = 1,
					   .exclude_guest = 1 } };

	return desc->source == SOURCE_SOFTWARE || hardware_fit(&event, NULL);
}

/* Fills in @next and @format with the first event from @next->type on. */
static bool next_producer(int fd, struct profring_next_event *next, struct buffer *format)
{
	u64 wanted = 4096;

	do {
		vec_reserve(format, wanted);
		*next = (struct profring_next_event){
			.type = next->type,
			.format = (uintptr_t)format->items,
			.format_size = format->room,
		};
		if (ioctl(fd, PROFRING_IOC_NEXT_EVENT, next))
			return false;
		wanted = next->format_size;
	} while (wanted > format->room);
	return true;
}

int lookup_producers(struct event_descs *descs, const char *pattern, struct error *err)
{
	struct profring_next_event next = {};
	struct buffer format = {};
	int fd = device_open(err);

	if (fd < 0)
		return fd;
	for (; next_producer(fd, &next, &format); next.type++) {
		struct perf_event_attr attr = {};

		if (fnmatch(pattern, next.name, 0))
			continue;
		producer_attr(&attr, next.type, next.flags);
		vec_push(descs, { .name = xstrdup(next.name),
				  .source = SOURCE_PRODUCER,
				  .type = attr.type,
				  .config = attr.config,
				  .producer = next.type });
		buffer_add(&vec_last(descs)->format, format.items, next.format_size);
	}
	vec_free(&format);
	close(fd);
	return 0;
}

/* A mount that is attached nowhere, and goes with its descriptor: the machine is left as it was. */
static int mount_tracefs(void)
{
	int context = fsopen("tracefs", FSOPEN_CLOEXEC), fd = -1;

	if (context < 0)
		return -1;
	if (!fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		fd = fsmount(context, FSMOUNT_CLOEXEC, 0);
	close(context);
	return fd;
}

int tracefs_open(struct error *err)
{
	int fd;

	if (!access(TRACEFS "/events", R_OK | X_OK))
		fd = open(TRACEFS, O_PATH | O_CLOEXEC);
	else if (errno == EACCES)
		return error_set(err, EACCES,
				 "cannot read tracefs at " TRACEFS " (%m): run as root");
	else
		fd = mount_tracefs();
	if (fd < 0)
		return error_set(err, ENOENT,
				 "tracefs is not mounted: run 'sudo mount -t tracefs nodev " TRACEFS
				 "'");
	return fd;
}

/* @path is "@events/SYSTEM/EVENT/id". */
static int add_tracepoint(struct event_descs *descs, const char *events, const char *path,
			  bool formats, struct error *err)
{
	struct event_desc desc = { .source = SOURCE_TRACEPOINT, .type = PERF_TYPE_TRACEPOINT };
	size_t folder = strlen(path) - strlen("/id"), skip = strlen(events) + 1;
	int ret = 0;

	desc.name = xstrndup(path + skip, folder - skip);
	*strchr(desc.name, '/') = ':';
	if (formats) {
		ret = read_text(&desc.format, "%s", path);
		desc.config = strtoull(desc.format.items, NULL, 10);
		ret = ret ?: read_text(&desc.format, "%.*s/format", (int)folder, path);
	}
	vec_push(descs, desc);
	return ret ? error_set(err, -ret, "cannot read the format of %s (%m): run as root",
			       desc.name) :
		     0;
}

/* Without the module, or the right to open it, no tracepoint is direct. */
static void mark_direct(struct event_desc *descs, size_t count)
{
	struct profring_next_event next = { .flags = PROFRING_EVENT_TRACEPOINT };
	int fd = device_open(&(struct error){});

	if (fd < 0)
		return;
	while (!ioctl(fd, PROFRING_IOC_NEXT_EVENT, &next)) {
		for (size_t i = 0; i < count; i++)
			descs[i].direct |= !strcmp(descs[i].name, next.name);
		next = (struct profring_next_event){ .type = next.type + 1,
						     .flags = PROFRING_EVENT_TRACEPOINT };
	}
	close(fd);
}

int lookup_tracepoints(struct event_descs *descs, const char *pattern, bool formats,
		       struct error *err)
{
	const char *colon = strchr(pattern, ':');
	int tracefs = tracefs_open(err), ret = 0;
	undo_if_no_memory(undo_open, &tracefs);
	struct kernel_types types = {};
	size_t first = descs->len;
	char *events, *wanted;
	struct words found = {};

	if (tracefs < 0)
		return tracefs;
	events = xasprintf("/proc/self/fd/%d/events", tracefs);
	wanted = xasprintf("%s/%.*s/%s/id", events, (int)strcspn(pattern, ":"), pattern,
			   colon ? colon + 1 : "*");
	if (!strchr(pattern, '/') && find_paths(wanted, &found)) {
		for (size_t i = 0; !ret && i < found.len; i++)
			ret = add_tracepoint(descs, events, found.items[i], formats, err);
	}
	for (size_t i = first; !ret && formats && i < descs->len; i++)
		format_resolve_names(&descs->items[i].format, &types);
	kernel_types_free(&types);
	if (descs->len > first)
		mark_direct(descs->items + first, descs->len - first);
	words_free(&found);
	free(wanted);
	free(events);
	close(tracefs);
	return ret;
}

int lookup_tracepoint(struct event_desc *desc, const char *name, struct error *err)
{
	struct event_descs found = {};
	int ret = lookup_tracepoints(&found, name, true, err);

	*desc = found.len ? found.items[0] : (struct event_desc){};
	if (!ret && !found.len)
		ret = error_set(err, ENOENT, "this kernel has no tracepoint %s", name);
	vec_free(&found);
	return ret;
}

static int compare_listed(const void *left, const void *right)
{
	const struct listed_event *a = left, *b = right;

	return compare(a->source, b->source) ?: strcmp(a->name, b->name);
}

void event_list_all(struct event_list *list, struct warnings *warnings)
{
	struct event_descs descs = {};
	struct generic_event generic;
	struct error err;

	for (size_t i = 0; generic_event_at(i, &generic); i++) {
		add_counter(&descs, generic.name, generic.type, generic.config);
		if (!counter_exists(vec_last(&descs)))
			event_desc_free(&descs.items[--descs.len]);
	}
	if (lookup_producers(&descs, "*", &err))
		warnings_add(warnings, "producers' events are not listed: %s", err.text);
	if (lookup_tracepoints(&descs, "*:*", false, &err))
		warnings_add(warnings, "tracepoints are not listed: %s", err.text);
	vec_for_each(desc, &descs) {
		if (!why_silent(desc))
			vec_push(list, { xstrdup(desc->name), desc->source, desc->direct });
	}
	vec_sort(list, compare_listed);
	event_descs_free(&descs);
}

void event_list_free(struct event_list *list)
{
	vec_for_each(event, list)
		free(event->name);
	vec_free(list);
}
