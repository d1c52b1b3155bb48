// SPDX-License-Identifier: GPL-2.0
#include "capture/backend/synthesize.h"

#include <limits.h>
#include <sys/mman.h>

#include "base/reader.h"
#include "capture/options/cgroups.h"
#include "capture/backend/extents.h"
#include "capture/options/system.h"
#include "decode/perf/named-record.h"
#include "decode/perf/processes.h"
#include "resolve/elf/identify.h"
#include "resolve/objects/kallsyms.h"
#include "resolve/objects/objects.h"

/* A longer command line is cut, and ends in dots. */
#define MAX_COMMAND_LINE 16384

void synthesize_name(const struct synthesizer *synthesizer, pid_t pid, pid_t tid, const char *name)
{
	put_comm(synthesizer->out, synthesizer->time, pid, tid, name);
}

void synthesize_details(const struct synthesizer *synthesizer,
			const struct process_details *details, const char *name)
{
	size_t len = details->arguments.len;
	u32 body[] = { details->pid, details->pid };
	struct buffer text = {}, cgroup = {};

	buffer_add(&text, name, strnlen(name, COMM_SIZE - 1));
	while (text.len < COMM_SIZE)
		buffer_putc(&text, 0);
	buffer_printf(&text, "since=%llu%cppid=%d%c", details->since, 0, details->ppid, 0);
	if (cgroup_of_thread(details->pid, &cgroup))
		buffer_printf(&text, "cgroup=%.*s%c", PATH_MAX, cgroup.items, 0);
	if (synthesizer->cgroups && !cgroups_hold(synthesizer->cgroups, buffer_text(&cgroup)))
		len = 0;
	/* A program that sets its title pads it with NULs. */
	while (len && !details->arguments.items[len - 1])
		len--;
	buffer_puts(&text, len ? "cmdline=" : "");
	for (size_t i = 0; i < min(len, MAX_COMMAND_LINE); i++)
		buffer_putc(&text, details->arguments.items[i] ?: ' ');
	buffer_puts(&text, len > MAX_COMMAND_LINE ? "..." : "");
	put_named(synthesizer->out, synthesizer->time,
		  (struct perf_event_header){ .type = PERF_RECORD_COMM }, body, sizeof(body),
		  text.items, text.len);
	vec_free(&text);
	vec_free(&cgroup);
}

static void synthesize_cgroup(void *context, const struct cgroup *cgroup)
{
	const struct synthesizer *synthesizer = context;

	put_named(synthesizer->out, synthesizer->time,
		  (struct perf_event_header){ .type = PERF_RECORD_CGROUP }, &cgroup->id,
		  sizeof(cgroup->id), cgroup->path, strnlen(cgroup->path, PATH_MAX));
}

void synthesize_cgroups(const struct synthesizer *synthesizer)
{
	cgroups_walk(0, synthesize_cgroup, (void *)synthesizer);
}

void synthesize_bpf_function(const struct synthesizer *synthesizer, u64 start, u32 len,
			     const char *name)
{
	put_ksymbol(synthesizer->out, synthesizer->time, start, len, PERF_RECORD_KSYMBOL_TYPE_BPF,
		    name);
}

void synthesize_mapping(const struct synthesizer *synthesizer, struct mmap_record *mmap)
{
	if (mmap->prot & PROT_EXEC && synthesizer->identify)
		synthesizer->identify(synthesizer->context, mmap);
	put_mapping(synthesizer->out, synthesizer->time, mmap);
}

/* Reads a number and the @separator after it. */
static bool take_number(char **at, int base, char separator, u64 *value)
{
	const char *start = *at;

	*value = strtoull(start, at, base);
	if (*at == start || (**at && **at != separator))
		return false;
	*at += !!**at;
	return true;
}

/* The kernel writes a newline in a path as \012, and escapes nothing else. */
static size_t restore_newlines(char *path)
{
	char *to = path;

	for (const char *from = path; *from; to++) {
		bool newline = !strncmp(from, "\\012", 4);

		*to = (char)(newline ? '\n' : *from);
		from += newline ? 4 : 1;
	}
	*to = 0;
	return to - path;
}

bool maps_line_parse(char *line, struct mmap_record *mmap)
{
	u64 end, major, minor;
	const char *rights;

	if (!take_number(&line, 16, '-', &mmap->start) || !take_number(&line, 16, ' ', &end) ||
	    end <= mmap->start || strnlen(line, 5) < 5)
		return false;
	rights = line;
	line += 5;
	if (!take_number(&line, 16, ' ', &mmap->offset) || !take_number(&line, 16, ':', &major) ||
	    !take_number(&line, 16, ' ', &minor) || !take_number(&line, 10, ' ', &mmap->inode))
		return false;
	line += strspn(line, " ");

	mmap->len = end - mmap->start;
	mmap->major = major;
	mmap->minor = minor;
	mmap->prot = (rights[2] == 'x' ? PROT_EXEC : 0) | (rights[0] == 'r' ? PROT_READ : 0) |
		     (rights[1] == 'w' ? PROT_WRITE : 0);
	mmap->flags = rights[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
	/* The names that the kernel's own records give. */
	if (!*line || !strncmp(line, "[anon:", 6))
		mmap->path = "//anon";
	else
		mmap->path = restore_newlines(line) < PATH_MAX ? line : "//toolong";
	mmap->path_len = strlen(mmap->path);
	return true;
}

/* Inherited JIT code is listed in the parent's map. @parent is negative until it has been sought. */
static void mark_inherited(struct mmap_record *mmap, pid_t *parent)
{
	if (!(mmap->prot & PROT_EXEC) || mapping_jit_memory(mmap, mmap->path) != JIT_MEMORY)
		return;
	if (*parent < 0)
		*parent = process_forked_from((pid_t)mmap->pid);
	if (!*parent)
		return;
	mmap->major = JIT_INHERITED_MAJOR;
	mmap->inode = *parent;
}

/* False if the thread shows no mappings, as one that has exited does. */
static bool synthesize_maps(const struct synthesizer *synthesizer, pid_t pid, pid_t tid)
{
	struct buffer line = {};
	struct reader reader = { .fd = -1 };
	undo_if_no_memory(undo_open, &reader.fd);
	bool any = false;
	pid_t parent = -1;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/maps", pid, tid);
	if (reader_open(&reader, path))
		return false;
	while (reader_until(&reader, '\n', &line)) {
		struct mmap_record mmap = { .pid = pid, .tid = tid };

		if (maps_line_parse(line.items, &mmap) &&
		    (mmap.prot & PROT_EXEC || synthesizer->data)) {
			mark_inherited(&mmap, &parent);
			synthesize_mapping(synthesizer, &mmap);
		}
		any = true;
	}
	reader_close(&reader);
	vec_free(&line);
	return any;
}

static void synthesize_main_thread(const struct synthesizer *synthesizer, pid_t pid,
				   const char *name)
{
	struct process_details details = { .pid = pid, .ppid = process_parent(pid) };

	read_text(&details.arguments, "/proc/%d/cmdline", pid);
	synthesize_details(synthesizer, &details, name);
	vec_free(&details.arguments);
}

bool synthesize_process(const struct synthesizer *synthesizer, pid_t pid, bool maps)
{
	struct pid_list threads = {};
	struct buffer name = {};
	bool found;

	list_threads(pid, &threads);
	vec_for_each(tid, &threads) {
		if (!thread_name(*tid, &name))
			continue;
		if (*tid == pid && synthesizer->details)
			synthesize_main_thread(synthesizer, pid, name.items);
		else
			synthesize_name(synthesizer, pid, *tid, name.items);
	}
	for (size_t i = 0; maps && i < threads.len; i++)
		maps = !synthesize_maps(synthesizer, pid, threads.items[i]);
	found = threads.len;
	vec_free(&threads);
	vec_free(&name);
	return found;
}

static void put_kernel_mapping(const struct synthesizer *synthesizer, const char *path, u64 start,
			       u64 len, u64 offset)
{
	struct mmap_record mmap = {
		.pid = HOST_PID,
		.start = start,
		.len = len,
		.offset = offset,
		.prot = PROT_READ | PROT_EXEC,
		.path = path,
		.path_len = strlen(path),
	};

	synthesize_mapping(synthesizer, &mmap);
}

struct loaded_module {
	char name[64];
	u64 start, size;
};

struct loaded_modules {
	struct loaded_module *items;
	size_t len, room;
};

static int compare_modules(const void *left, const void *right)
{
	const struct loaded_module *a = left, *b = right;

	return compare(a->start, b->start);
}

/*
 * A line of /proc/modules is "NAME SIZE USERS USED-BY STATE ADDRESS", and then any taints. From
 * Linux 6.4 the size is the sum of allocations that lie apart, so the next module bounds it.
 */
static void list_modules(struct loaded_modules *modules)
{
	struct buffer line = {};
	struct reader reader = { .fd = -1 };
	undo_if_no_memory(undo_open, &reader.fd);

	if (reader_open(&reader, "/proc/modules"))
		return;
	while (reader_line(&reader, &line)) {
		const char *size = strchr(line.items, ' '), *address = strstr(line.items, " 0x");
		struct loaded_module module;

		if (!size || !address)
			continue;
		snprintf(module.name, sizeof(module.name), "[%.*s]", (int)(size - line.items),
			 line.items);
		module.size = strtoull(size, NULL, 10);
		module.start = strtoull(address, NULL, 16);
		if (module.start)
			vec_push(modules, module);
	}
	reader_close(&reader);
	vec_free(&line);
	vec_sort(modules, compare_modules);
	vec_for_each(module, modules) {
		if (module != vec_last(modules))
			module->size = min(module->size, module[1].start - module->start);
	}
}

/* Adds @key, a text of another pool, to @known. Returns whether it was there. */
static bool was_known(struct strings *known, const char *key)
{
	u32 before = known->index.len;

	strings_add(known, key);
	return known->index.len == before;
}

void synthesize_modules(const struct synthesizer *synthesizer, struct strings *known,
			u64 doubt_until)
{
	struct loaded_modules modules = {};
	struct strings loaded = {};

	list_modules(&modules);
	vec_for_each(module, &modules) {
		bool replaces = was_known(known, strings_addf(&loaded, "%llx", module->start));
		struct synthesizer own = *synthesizer;
		struct build_id id = {};

		/* A driver that is rebuilt often comes back to the same address. */
		running_build_id(module->name, &id);
		if (was_known(known, strings_addf(&loaded, "%s%llx %llx", module->name,
						  module->start, hash_bytes(id.bytes, id.size))))
			continue;
		if (replaces && doubt_until) {
			put_kernel_mapping(&own, "[either-module]", module->start, module->size, 0);
			own.time = doubt_until;
		}
		put_kernel_mapping(&own, module->name, module->start, module->size, 0);
	}
	vec_free(&modules);
	strings_free(known);
	*known = loaded;
}

/* How far the kernel's mapping reaches from @start without covering a module. */
static u64 kernel_length(u64 start)
{
	u64 len = min(KERNEL_SPAN, U64_MAX - start);
	struct loaded_modules modules = {};

	list_modules(&modules);
	vec_for_each(module, &modules) {
		if (module->start > start)
			len = min(len, module->start - start);
	}
	vec_free(&modules);
	return len;
}

bool synthesize_kernel(const struct synthesizer *synthesizer)
{
	u64 start;
	char path[sizeof("[kernel.kallsyms]_stext")];

	snprintf(path, sizeof(path), "[kernel.kallsyms]%s",
		 kallsyms_find_anchor("/proc/kallsyms", &start));
	/* To perf, an empty mapping at 0 is a kernel whose place is unknown. */
	put_kernel_mapping(synthesizer, path, start, start ? kernel_length(start) : 0, start);
	return start;
}
