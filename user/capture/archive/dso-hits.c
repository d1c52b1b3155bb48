// SPDX-License-Identifier: GPL-2.0
#include "capture/archive/dso-hits.h"

#include "capture/backend/synthesize.h"
#include "capture/backend/extents.h"
#include "resolve/resolver.h"
#include "resolve/unwind/unwind.h"

#define NOTED_SLOTS 8192
#define SITE_SLOTS 64
#define RECORDS_PER_TRIM 65536

struct noted {
	const struct maps *maps;
	u64 addr;
};

struct dso_hits {
	const struct recording *recording;
	struct names_options names;
	struct objects *objects;
	struct spaces *spaces;
	const struct archive_options *options;
	struct resolver resolver;
	bool uncommitted;
	size_t records_since_trim;

	/* The thread of the last sample, which is most often the next one's too. */
	u32 pid, tid;
	struct thread_view view;
	/* Most addresses have been noted before. */
	struct noted *noted;
	/* The kernel addresses of this round's samples that have nothing else to note, by event. */
	struct {
		u64 id, ip;
	} sites[SITE_SLOTS];
};

static void forget_noted(struct dso_hits *hits)
{
	free(hits->noted);
	hits->noted = xcalloc(NOTED_SLOTS, sizeof(*hits->noted));
	memset(hits->sites, 0, sizeof(hits->sites));
	hits->view.until = 0;
}

struct dso_hits *dso_hits_new(const struct recording *recording,
			      const struct archive_options *options, bool live,
			      struct warnings *warnings)
{
	struct dso_hits *hits = xcalloc(1, sizeof(*hits));

	hits->recording = recording;
	hits->resolver.recording = recording;
	hits->options = options;
	hits->objects =
		(live ? objects_new_recording : objects_new)(recording, &hits->names, warnings);
	hits->spaces = spaces_new(recording, hits->objects);
	forget_noted(hits);
	return hits;
}

void dso_hits_free(struct dso_hits *hits)
{
	if (!hits)
		return;
	resolver_release(&hits->resolver);
	spaces_free(hits->spaces);
	objects_free(hits->objects);
	free(hits->noted);
	free(hits);
}

void dso_hits_identify(void *context, struct mmap_record *mmap)
{
	struct dso_hits *hits = context;
	char *module;

	if (mmap->pid != HOST_PID) {
		if (hits)
			objects_pin_existing(hits->objects, mmap);
		return;
	}
	module = xstrndup(mmap->path + 1, strcspn(mmap->path + 1, "]"));
	running_build_id(strcmp(module, "kernel.kallsyms") ? module : NULL, &mmap->build_id);
	free(module);
}

void dso_hits_add(struct dso_hits *hits, const struct record *record)
{
	spaces_add(hits->spaces, record);
	hits->uncommitted = true;
	hits->records_since_trim++;
}

void dso_hits_follow(struct dso_hits *hits, const struct record *record)
{
	struct mmap_record mmap;

	/* A record of our own has no id, and what it maps is pinned already. */
	if (record->type == PERF_RECORD_MMAP2 && record_origin(record).id &&
	    mmap_parse(record, record_body_size(record), &mmap))
		objects_pin(hits->objects, &mmap);
	dso_hits_add(hits, record);
}

static void announce(void *out, const struct mmap_record *reused, u64 time)
{
	struct mmap_record mmap = *reused;

	synthesize_mapping(&(struct synthesizer){ .out = out, .time = time }, &mmap);
}

u64 dso_hits_watch_jit(struct dso_hits *hits, struct buffer *out)
{
	return objects_watch_jit(hits->objects, announce, out);
}

static void commit(struct dso_hits *hits)
{
	if (!hits->uncommitted)
		return;
	spaces_commit(hits->spaces);
	hits->uncommitted = false;
	hits->view.until = 0;
}

static void find_thread(struct dso_hits *hits, const struct sample *sample)
{
	commit(hits);
	if (sample->tid == hits->tid && sample->pid == hits->pid &&
	    sample->time >= hits->view.since && sample->time < hits->view.until)
		return;
	hits->pid = sample->pid;
	hits->tid = sample->tid;
	spaces_view(hits->spaces, sample->pid, sample->tid, sample->time, &hits->view);
}

static void note(struct dso_hits *hits, const struct maps *maps, u64 addr)
{
	struct noted *noted = &hits->noted[hash_mix((uintptr_t)maps, addr) % NOTED_SLOTS];
	const struct map *map;

	if (noted->maps == maps && noted->addr == addr)
		return;
	*noted = (struct noted){ maps, addr };
	map = maps_find(maps, addr);
	if (map)
		object_note(map->object, addr + map->shift);
}

/* A branch can lead from user space into the kernel, and back. */
static void note_branch_end(struct dso_hits *hits, u64 addr)
{
	note(hits, maps_find(hits->view.user, addr) ? hits->view.user : hits->view.kernel, addr);
}

/* A field may point to a kernel function, which a report prints by name. */
static void note_pointers(struct dso_hits *hits, const struct sample *sample)
{
	for (size_t at = 0; at + sizeof(u64) <= sample->raw_size; at += sizeof(u32)) {
		u64 word = *(const unaligned_u64 *)(sample->raw + at);

		if ((s64)word < 0)
			note(hits, hits->view.kernel, word);
	}
}

/* Notes the sample's own address, its branches, and its callers, which @chain gets. */
static void note_sample(struct dso_hits *hits, const struct sample *sample, struct chain *chain)
{
	const struct thread_view *view = &hits->view;

	note(hits, view_maps(view, sample->cpumode), sample->ip);
	resolver_chain(&hits->resolver, view, sample, chain);
	for (struct chain_cursor cursor = CHAIN_START; chain_next(chain, &cursor);)
		note(hits, view_maps(view, cursor.cpumode), cursor.ip);
	for (u32 i = 0; i < sample->nr_branches; i++) {
		note_branch_end(hits, sample->branches[i].from);
		note_branch_end(hits, sample->branches[i].to);
	}
	if (hits->options->embed)
		note_pointers(hits, sample);
}

/* Decodes @record, and finds its thread. */
static bool take_sample(struct dso_hits *hits, const struct record *record, struct sample *sample)
{
	if (sample_parse(hits->recording, record, sample))
		return false;
	find_thread(hits, sample);
	return true;
}

void dso_hits_note(struct dso_hits *hits, const struct record *record)
{
	struct sample sample;
	struct chain chain;

	if (take_sample(hits, record, &sample))
		note_sample(hits, &sample, &chain);
}

static __noinline void note_stored(struct dso_hits *hits, const struct record *record, size_t slot)
{
	const u64 more = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_BRANCH_STACK;
	struct sample sample;
	struct chain chain;

	if (!take_sample(hits, record, &sample))
		return;
	note_sample(hits, &sample, &chain);
	if (sample.user_stack)
		sample_stow_user_chain(&sample);
	if (sample.cpumode == PERF_RECORD_MISC_KERNEL && !hits->options->embed &&
	    !(sample.event->attr.sample_type & more)) {
		hits->sites[slot].id = record_origin(record).id;
		hits->sites[slot].ip = sample.ip;
	}
}

/* A producer or a tracepoint writes from a few addresses, and those samples need no decoding. */
void dso_hits_note_stored(struct dso_hits *hits, const struct record *record)
{
	const struct profring_sample *head = record_aligned(record);
	size_t slot = (head->ip ^ head->ip >> 6) % SITE_SLOTS;

	if (hits->sites[slot].ip != head->ip || hits->sites[slot].id != head->id)
		note_stored(hits, record, slot);
}

/* The size of the words that we ask for after the stack. */
static size_t tail_size(const struct perf_event_attr *attr)
{
	return sizeof(u64) * __builtin_popcountll(attr->sample_type &
						  (PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_DATA_SRC |
						   PERF_SAMPLE_CGROUP));
}

/* Notes the addresses of @sample, and gives the chain to store for it. */
static struct chain note_and_unwind(struct dso_hits *hits, struct sample sample)
{
	bool completes = attr_copies_top(&sample.event->attr);
	struct chain chain;

	if (completes)
		resolver_complete(&hits->resolver, &hits->view, &sample);
	note_sample(hits, &sample, &chain);
	/* Readers judge where a chain of frame pointers ends, perhaps with files that are not here. */
	return completes ? (struct chain){ .words = sample.chain, .len = sample.chain_len } : chain;
}

void dso_hits_unwind(struct dso_hits *hits, const struct record *record, struct buffer *out)
{
	size_t start = out->len, head, middle, tail;
	const u8 *bytes = (const u8 *)record, *after;
	struct sample sample;
	struct chain chain;

	if (!take_sample(hits, record, &sample))
		return;
	chain = note_and_unwind(hits, sample);
	if (!(sample.event->attr.sample_type & PERF_SAMPLE_CALLCHAIN)) {
		buffer_add(out, record, record->size);
		return;
	}
	/* The chain has its length before it. Raw data and branches lie between it and the stack. */
	head = (const u8 *)sample.chain - sizeof(u64) - bytes;
	after = (const u8 *)(sample.chain + sample.chain_len);
	if (sample.branches)
		middle = (const u8 *)(sample.branches + sample.nr_branches) - after;
	else
		middle = sample.raw ? sample.raw + sample.raw_size - after : 0;
	tail = tail_size(&sample.event->attr);

	buffer_add(out, record, head);
	chain_store(&chain, UINT16_MAX - head - middle - tail, out);
	buffer_add(out, after, middle);
	buffer_add(out, bytes + record->size - tail, tail);
	((struct record *)(out->items + start))->size = out->len - start;
}

void dso_hits_settle(struct dso_hits *hits)
{
	memset(hits->sites, 0, sizeof(hits->sites));
	if (hits->records_since_trim < RECORDS_PER_TRIM)
		return;
	commit(hits);
	spaces_trim(hits->spaces);
	hits->records_since_trim = 0;
	forget_noted(hits);
}

struct archived dso_hits_archive(struct dso_hits *hits)
{
	struct archived archived = {};

	objects_archive(hits->objects, hits->options, &archived);
	return archived;
}

void dso_hits_restart(struct dso_hits *hits)
{
	resolver_release(&hits->resolver);
	spaces_free(hits->spaces);
	objects_forget(hits->objects);
	hits->spaces = spaces_new(hits->recording, hits->objects);
	hits->records_since_trim = 0;
	forget_noted(hits);
}
