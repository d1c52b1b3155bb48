// SPDX-License-Identifier: GPL-2.0
#include "capture/events/constant-strings.h"

#include <dirent.h>
#include <unistd.h>

#include "capture/events/kcore.h"
#include "capture/events/lookup.h"
#include "capture/options/system.h"

/* Each tracepoint has a function of this name in the module that defines it. */
#define ITERATOR "__traceiter_"
#define BLOCK 4096

struct section {
	u64 start;
	bool constant;
};

struct sections {
	struct section *items;
	size_t len, room;
};

void kallsyms_read_running(struct kallsyms *kallsyms)
{
	struct reader reader = { .fd = -1 };
	undo_if_no_memory(undo_open, &reader.fd);

	if (reader_open(&reader, "/proc/kallsyms"))
		return;
	kallsyms_parse(kallsyms, &reader, false);
	reader_close(&reader);
}

char *tracepoint_module(const struct kallsyms *kallsyms, const char *event)
{
	vec_for_each(run, &kallsyms->runs) {
		for (size_t i = run->first; i < run->first + run->count; i++) {
			const char *name = kallsyms->modules.symbols.items[i].name;

			if (!strncmp(name, ITERATOR, strlen(ITERATOR)) &&
			    !strcmp(name + strlen(ITERATOR), event))
				return xstrndup(run->name + 1, strcspn(run->name + 1, "]"));
		}
	}
	return NULL;
}

static void find_modules(const struct words *events, struct words *modules)
{
	struct kallsyms kallsyms = {};

	kallsyms_read_running(&kallsyms);
	vec_for_each(event, events) {
		char *module = tracepoint_module(&kallsyms, strchr(*event, ':') + 1);

		if (module && !words_contain(modules, module))
			vec_push(modules, module);
		else
			free(module);
	}
	kallsyms_free(&kallsyms);
}

/* The last section of an allocation ends before @end, at a page that is not mapped. */
static void read_section(struct kcore *core, u64 start, u64 end, struct buffer *bytes)
{
	static const char unmapped[BLOCK];
	char block[BLOCK];

	for (u64 size; start < end; start += size) {
		size = min(end - start, BLOCK - start % BLOCK);
		if (!kcore_read(core, block, start, size) ||
		    (size == BLOCK && !memcmp(block, unmapped, BLOCK)))
			return;
		buffer_add(bytes, block, size);
	}
}

static void add_strings(struct kcore *core, u64 start, u64 end, struct buffer *lines)
{
	struct buffer bytes = {};

	read_section(core, start, end, &bytes);
	for (size_t at = 0, first = 0; at < bytes.len; at++) {
		if (!bytes.items[at] && at > first)
			buffer_printf(lines, "0x%llx : \"%s\"\n", start + first,
				      bytes.items + first);
		if ((u8)bytes.items[at] < ' ' || (u8)bytes.items[at] > '~')
			first = at + 1;
	}
	vec_free(&bytes);
}

static int by_start(const void *left, const void *right)
{
	const struct section *a = left, *b = right;

	return compare(a->start, b->start);
}

static void close_folder(void *folder)
{
	closedir(folder);
}

/* list_folder() would leave out the names that begin with a dot, as most of these do. */
static void list_sections(const char *module, struct sections *sections)
{
	char *path = xasprintf("/sys/module/%s/sections", module);
	DIR *folder = or_no_memory(opendir(path));
	undo_if_no_memory(close_folder, folder);
	const struct dirent *entry;
	struct buffer text = {};

	while (folder && (entry = readdir(folder))) {
		if (entry->d_type != DT_DIR && !read_text(&text, "%s/%s", path, entry->d_name))
			vec_push(sections, { strtoull(text.items, NULL, 16),
					     !strncmp(entry->d_name, ".rodata", 7) });
	}
	if (folder)
		closedir(folder);
	vec_sort(sections, by_start);
	vec_free(&text);
	free(path);
}

/* sysfs has only the start of each section. A tracepoint that is open keeps its module in place. */
static void add_module(struct kcore *core, const char *module, struct buffer *lines)
{
	struct sections sections = {};

	list_sections(module, &sections);
	vec_for_each(section, &sections) {
		if (section->constant && section->start)
			add_strings(core, section->start,
				    section < vec_last(&sections) ? section[1].start : U64_MAX,
				    lines);
	}
	vec_free(&sections);
}

static void read_marked(struct buffer *lines)
{
	struct error ignored;
	int tracefs = tracefs_open(&ignored);
	undo_if_no_memory(undo_open, &tracefs);

	if (tracefs < 0)
		return;
	read_text(lines, "/proc/self/fd/%d/printk_formats", tracefs);
	close(tracefs);
}

void constant_strings_read(const struct words *events, struct buffer *lines)
{
	struct words modules = {};
	struct kcore core = {};

	read_marked(lines);
	if (events->len)
		find_modules(events, &modules);
	vec_for_each(module, &modules)
		add_module(&core, *module, lines);
	kcore_close(&core);
	words_free(&modules);
}
