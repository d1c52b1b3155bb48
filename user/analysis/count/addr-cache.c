// SPDX-License-Identifier: GPL-2.0
/* From a sampled address to its frames: the work that a worker's address cache saves. */
#include "analysis/count/addr-cache.h"

/* Without debug information, perf gives the offset in the function, or else in the object. */
static void name_line(struct worker *worker, struct addr_location *location,
		      const struct source_frame *source)
{
	const char *file = source->file ? basename(source->file) : "";
	const struct site *site = &location->site->site;
	struct buffer *text = &worker->texts.scratch;

	if (source->file)
		buffer_printf(text, "%s:%u", file, source->line);
	else if (site->symbol)
		buffer_printf(text, "%s+%llu", site->sym, location->addr - site->addr);
	else if (site->object)
		buffer_printf(text, "%s[%llx]", site->dso, location->addr);
	else
		buffer_puts(text, "??:0");
	location->line = (const char *)(uintptr_t)key_pool_scratch(&worker->entry);
	buffer_puts(text, source->file ? file : "??");
	location->file = (const char *)(uintptr_t)key_pool_scratch(&worker->entry);
}

static u32 frame_row(struct worker *worker, const struct hist_frame *frame)
{
	const struct plan *plan = worker->plan;
	u32 context = frame->key.tag >> TAG_CONTEXT_SHIFT;

	/* A branch's row takes two frames, so here there is only the sample's filter to apply. */
	if (plan->mode == MODE_BRANCH)
		return *worker_context(worker, context) & KEY_HIDDEN ||
				       frame->location.site->hidden ?
			       HIDDEN_ROW :
			       NO_INDEX;
	/* A sample's own time goes to the real function, so only callers can be inlined rows. */
	if (frame->key.outer != NO_INDEX && plan->mode != MODE_CUMULATIVE && !plan->own_flags)
		return worker->frames.items[frame->key.outer].row;
	return worker_row_of(worker, context, &frame->location, NULL, NULL);
}

/* Narrows @site, that of a whole function, to the line or the address that @call is. */
static const struct known_site *line_site(struct worker *worker, struct site_key *site,
					  const struct source_frame *source, u64 call)
{
	struct catalog *catalog = worker->job->catalog;

	if (source->file) {
		site->file = catalog_string(catalog, source->file, strlen(source->file));
		site->line = source->line;
	}
	if (site->symbol && worker->plan->gather & GATHER_FRAME_ADDRESSES)
		site->addr = call;
	return catalog_site(catalog, site, call);
}

static u32 intern_frame(struct worker *worker, const struct frame_key *key,
			const struct source_frame *source, u64 call)
{
	struct hist_frame *frame = table_add(&worker->frames, key);
	const struct plan *plan = worker->plan;

	if (!frame->location.site) {
		struct site_key site = {
			.object = key->object,
			.symbol = key->symbol,
			.addr = key->symbol || plan->query->fold_unnamed ? 0 : key->addr,
			.cpumode = tag_cpumode(key->tag),
			.inlined = key->outer != NO_INDEX,
		};

		frame->location.site = catalog_site(worker->job->catalog, &site, call);
		frame->location.addr = key->addr;
		frame->node_site = plan->gather & GATHER_LINES ?
					   line_site(worker, &site, source, call) :
					   frame->location.site;
		if (plan->needs & NEEDS_LINE)
			name_line(worker, &frame->location, source);
		frame->row = frame_row(worker, frame);
	}
	return table_index(&worker->frames, frame);
}

u32 cut_frame(struct worker *worker, enum stack_cut cut)
{
	struct frame_key key = { .tag = TAG_CUT, .outer = NO_INDEX, .addr = cut };
	struct hist_frame *frame = table_add(&worker->frames, &key);

	if (!frame->node_site) {
		frame->node_site =
			catalog_site(worker->job->catalog, &(struct site_key){ .cut = cut }, 0);
		frame->row = NO_INDEX;
	}
	return table_index(&worker->frames, frame);
}

/* Widens @entry to the part of its block that lies in @map and resolves the same. */
static void widen(struct addr_cache_entry *entry, const struct map *map,
		  const struct resolved_address *resolved)
{
	u64 addr = entry->start, in_block = addr % CACHE_BLOCK;
	u64 before = min(resolved->addr - resolved->low, addr - map->start),
	    after = min(resolved->high - resolved->addr, map->end - addr);

	before = min(before, in_block);
	entry->start -= before;
	entry->size = before + min(after, CACHE_BLOCK - in_block);
}

/* Whether the address is told apart from the others of its function, or of its unnamed object. */
static bool is_own_frame(const struct plan *plan, const struct resolved_address *found)
{
	const struct query *query = plan->query;

	if (plan->needs & NEEDS_ADDRESS)
		return true;
	if (plan->gather & GATHER_LINES && (found->file || found->nr_inlined || !found->symbol))
		return true;
	if (!found->symbol)
		return plan->needs & NEEDS_SITES && !query->fold_unnamed;
	for (size_t i = 0; i < query->nr_hit_symbols; i++) {
		if (query->hit_symbols[i] == found->symbol)
			return true;
	}
	return false;
}

/* @entry starts at an address, not yet at a key. @map is the one that it lies in, or NULL. */
static void fill(struct worker *worker, const struct map *map, u32 tag,
		 struct addr_cache_entry *entry)
{
	const struct plan *plan = worker->plan;
	bool lines = plan->needs & NEEDS_LINE || plan->gather & GATHER_LINES;
	bool folded = plan->query->fold_unnamed;
	struct frame_key key = { .tag = tag, .outer = NO_INDEX };
	struct resolved_address found;

	resolve_address(map, entry->start, (tag & TAG_FLAGS) | (lines ? RESOLVE_LINES : 0), &found);
	key.object = found.object;
	key.symbol = found.symbol;
	if (is_own_frame(plan, &found))
		key.addr = found.addr;
	else if (key.symbol)
		widen(entry, map, &found);
	/* Only a frame's line depends on how it was looked up. */
	if (!lines)
		key.tag &= ~TAG_FLAGS;

	entry->named = key.symbol;
	entry->inlined = found.nr_inlined;
	entry->frame = intern_frame(
		worker, &key, &(struct source_frame){ .file = found.file, .line = found.line },
		found.call);
	while (found.nr_inlined--) {
		key.outer = entry->frame;
		key.symbol = found.inlined[found.nr_inlined].inlined;
		entry->frame =
			intern_frame(worker, &key, &found.inlined[found.nr_inlined], found.call);
	}
	entry->row = worker->frames.items[entry->frame].row;
	/* One frame stands for all the unnamed addresses of the object, but each has its own row. */
	if (!key.symbol && key.addr != found.addr && !folded) {
		struct addr_location location = worker->frames.items[entry->frame].location;

		location.addr = found.addr;
		entry->row = worker_row_of(worker, tag >> TAG_CONTEXT_SHIFT, &location, NULL, NULL);
	}
}

/* The set that has @key, or else the one to keep it in. */
static struct addr_cache_entry *set_for(const struct worker *worker, u64 key)
{
	u64 block = key / CACHE_BLOCK;
	struct addr_cache_entry *set = addr_cache_set(worker, block);
	bool taken = set[1].size &&
		     (set[0].start / CACHE_BLOCK == block || set[1].start / CACHE_BLOCK == block);

	return taken && !addr_cache_match(set, key) ? addr_cache_set(worker, ~key) : set;
}

/* Adds @entry, moved by @shift, and pushes the set's older entry out. */
static struct addr_cache_entry *insert(struct addr_cache_entry *set,
				       const struct addr_cache_entry *entry, u64 shift)
{
	set[1] = set[0];
	set[0] = *entry;
	set[0].start += shift;
	return set;
}

/* Each short process is a new address space, but runs the same few files. */
static void fill_from_file(struct worker *worker, const struct map *map, u32 tag,
			   struct addr_cache_entry *entry)
{
	u64 shift = addr_cache_key(map->object, tag, map->shift), key = entry->start + shift;
	struct addr_cache_entry *set = set_for(worker, key);
	const struct addr_cache_entry *known = addr_cache_match(set, key);

	if (known) {
		*entry = *known;
		entry->start -= shift;
		return;
	}
	fill(worker, map, tag, entry);
	insert(set, entry, shift);
}

/* Whether @map is of a file, and every block of it is a block of that file. */
static bool has_whole_blocks(const struct map *map)
{
	return map && map->object->desc.kind == OBJECT_FILE &&
	       !((map->start | map->end | map->shift) % CACHE_BLOCK);
}

const struct addr_cache_entry *addr_cache_miss(struct worker *worker, const struct maps *maps,
					       u32 tag, u64 addr)
{
	u64 key = addr_cache_key(maps, tag, addr);
	struct addr_cache_entry found = { .start = addr, .size = 1 }, *set = set_for(worker, key);
	const struct addr_cache_entry *known = addr_cache_match(set, key);
	const struct map *map;

	if (known)
		return known;
	map = maps_find(maps, addr);
	if (has_whole_blocks(map))
		fill_from_file(worker, map, tag, &found);
	else
		fill(worker, map, tag, &found);
	return insert(set, &found, key - addr);
}
