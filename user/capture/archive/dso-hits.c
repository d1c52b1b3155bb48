// SPDX-License-Identifier: GPL-2.0
#include "capture/archive/dso-hits.h"

#include "capture/synthesize.h"
#include "capture/extents.h"
#include "resolve/unwind/callers.h"

#define NOTED_SLOTS 8192
#define MAX_UNWOUND_FRAMES 1024
#define RECORDS_PER_TRIM 65536

struct noted {
	const struct maps *maps;
	u64 addr;
};

struct usage {
	const struct recording *recording;
	struct names_options names;
	struct objects *objects;
	struct spaces *spaces;
	struct callers callers;
	bool uncommitted;
	size_t records_since_trim;

	/* The thread of the last sample, which is most often the next one's too. */
	u32 pid, tid;
	struct thread_view view;
	/* Most addresses have been noted before. */
	struct noted *noted;
};

static void forget_noted(struct usage *usage)
{
	free(usage->noted);
	usage->noted = xcalloc(NOTED_SLOTS, sizeof(*usage->noted));
	usage->view.until = 0;
}

struct usage *usage_new(const struct recording *recording, struct warnings *warnings)
{
	struct usage *usage = xcalloc(1, sizeof(*usage));

	usage->recording = recording;
	usage->objects = objects_new(recording, &usage->names, warnings);
	usage->spaces = spaces_new(recording, usage->objects);
	forget_noted(usage);
	return usage;
}

void usage_free(struct usage *usage)
{
	if (!usage)
		return;
	callers_free(&usage->callers);
	spaces_free(usage->spaces);
	objects_free(usage->objects);
	free(usage->noted);
	free(usage);
}

void usage_identify(void *context, struct mmap_record *mmap)
{
	struct usage *usage = context;
	char *module;

	if (mmap->pid != HOST_PID) {
		objects_pin_existing(usage->objects, mmap);
		return;
	}
	module = xstrndup(mmap->path + 1, strcspn(mmap->path + 1, "]"));
	running_build_id(strcmp(module, "kernel.kallsyms") ? module : NULL, &mmap->build_id);
	free(module);
}

void usage_follow(struct usage *usage, const struct record *record)
{
	struct mmap_record mmap;

	/* A record of our own has no id, and what it maps is pinned already. */
	if (record->type == PERF_RECORD_MMAP2 && record_origin(record).id &&
	    mmap_parse(record, record_body_size(record), &mmap))
		objects_pin(usage->objects, &mmap);
	spaces_add(usage->spaces, record);
	usage->uncommitted = true;
	usage->records_since_trim++;
}

static void announce(void *out, const struct mmap_record *reused, u64 time)
{
	struct mmap_record mmap = *reused;

	describe_mapping(&(struct describer){ .out = out, .time = time }, &mmap);
}

bool usage_watch_jit(struct usage *usage, struct buffer *out)
{
	size_t start = out->len;
	bool watching = objects_watch_jit(usage->objects, announce, out);
	const struct extent announced = { buffer_text(out) + start, out->len - start };

	extent_for_each(record, &announced) usage_follow(usage, record);
	return watching;
}

static void commit(struct usage *usage)
{
	if (!usage->uncommitted)
		return;
	spaces_commit(usage->spaces);
	usage->uncommitted = false;
	usage->view.until = 0;
}

static void find_thread(struct usage *usage, const struct sample *sample)
{
	commit(usage);
	if (sample->tid == usage->tid && sample->pid == usage->pid &&
	    sample->time >= usage->view.since && sample->time < usage->view.until)
		return;
	usage->pid = sample->pid;
	usage->tid = sample->tid;
	spaces_view(usage->spaces, sample->pid, sample->tid, sample->time, &usage->view);
}

static void note(struct usage *usage, const struct maps *maps, u64 addr)
{
	struct noted *noted = &usage->noted[hash_mix((uintptr_t)maps, addr) % NOTED_SLOTS];
	const struct map *map;

	if (noted->maps == maps && noted->addr == addr)
		return;
	*noted = (struct noted){ maps, addr };
	map = maps_find(maps, addr);
	if (map)
		object_note(map->object, addr + map->shift);
}

/* Notes the sample's own address and its callers', which it leaves in @usage->callers. */
static bool note_sample(struct usage *usage, const struct record *record, struct sample *sample)
{
	const struct thread_view *view = &usage->view;
	struct callers *callers = &usage->callers;
	u32 cpumode = PERF_RECORD_MISC_USER;

	if (sample_parse(usage->recording, record, sample))
		return false;
	find_thread(usage, sample);
	note(usage, view_maps(view, sample->cpumode), sample->ip);
	callers_find(callers, usage->recording, view->user, sample, MAX_UNWOUND_FRAMES);
	for (size_t i = 0; i < callers->len; i++) {
		cpumode = chain_cpumode(callers->words[i], cpumode);
		if (!is_chain_marker(callers->words[i]))
			note(usage, view_maps(view, cpumode), callers->words[i]);
	}
	return true;
}

void usage_note(struct usage *usage, const struct record *record)
{
	struct sample sample;

	note_sample(usage, record, &sample);
}

void usage_unwind(struct usage *usage, const struct record *record, struct buffer *out)
{
	const struct callers *callers = &usage->callers;
	size_t start = out->len, head, tail;
	struct sample sample;
	const u8 *after;
	u64 len;

	if (!note_sample(usage, record, &sample))
		return;
	/* The chain has its length before it, and the raw data, if any, after it. */
	head = (const u8 *)sample.chain - sizeof(len) - (const u8 *)record;
	after = (const u8 *)(sample.chain + sample.chain_len);
	tail = sample.raw ? sample.raw + sample.raw_size - after : 0;
	len = min(callers->len, (UINT16_MAX - head - sizeof(len) - tail) / sizeof(u64));
	while (len && is_chain_marker(callers->words[len - 1]))
		len--;

	buffer_add(out, record, head);
	buffer_add(out, &len, sizeof(len));
	buffer_add(out, callers->words, len * sizeof(u64));
	buffer_add(out, after, tail);
	((struct record *)(out->items + start))->size = out->len - start;
}

void usage_settle(struct usage *usage)
{
	if (usage->records_since_trim < RECORDS_PER_TRIM)
		return;
	commit(usage);
	spaces_trim(usage->spaces);
	usage->records_since_trim = 0;
	forget_noted(usage);
}

void usage_keep(struct usage *usage, const struct keep_options *options, struct layout *layout)
{
	struct kept kept = {};

	objects_keep(usage->objects, options, &kept);
	vec_for_each(file, &kept.files)
		layout_add_build_id(layout, file);
	layout->features[FEATURE_PROFRING_SYMBOLS] = kept.symbols;
	vec_free(&kept.files);
	forget_noted(usage);
}
