// SPDX-License-Identifier: GPL-2.0
/* From a sampled address to its frames: the work that a worker's cache of spots saves. */
#include "analysis/hist/addr-cache.h"

#define MAX_INLINE_DEPTH 32

/* Addresses in an object, from @low to before @high. */
struct span {
	u64 low, high;
};

/* Without debug information, perf gives the offset in the function, or else in the object. */
static const char *source_line(struct worker *worker, const struct place *place,
			       const struct source_frame *source)
{
	const struct site *site = &place->site->site;
	struct buffer *text = &worker->scratch;

	text->len = 0;
	if (source && source->file) {
		const char *slash = strrchr(source->file, '/');

		buffer_printf(text, "%s:%u", slash ? slash + 1 : source->file, source->line);
	} else if (site->symbol) {
		buffer_printf(text, "%s+%llu", site->sym, place->addr - site->addr);
	} else if (site->object) {
		buffer_printf(text, "%s[%llx]", site->dso, place->addr);
	} else {
		buffer_puts(text, "??:0");
	}
	return catalog_string(worker->job->catalog, text->items, text->len);
}

static u32 frame_row(struct worker *worker, const struct frame *frame)
{
	struct entry entry = { .at = &frame->place };

	/* A branch's row takes two frames, so here there is only the sample's filter to apply. */
	if (worker->plan->mode == MODE_BRANCH)
		return *worker_context(worker, frame->key.view >> VIEW_SHIFT) & KEY_HIDDEN ||
				       frame->place.site->hidden ?
			       HIDDEN_ROW :
			       NO_INDEX;
	/* A sample's own time goes to the real function: only callers are ever inlined rows. */
	if (frame->key.outer != NO_INDEX && worker->plan->mode != MODE_CUMULATIVE)
		return worker->frames.items[frame->key.outer].row;
	return worker_row_of(worker, frame->key.view >> VIEW_SHIFT, &entry);
}

/* @source is NULL when the caller has not looked the address up. */
static u32 intern_frame(struct worker *worker, const struct frame_key *key,
			const struct source_frame *source)
{
	struct frame *frame = table_add(&worker->frames, key);
	struct source_frame innermost;

	if (!frame->place.site) {
		struct site_key site = { key->object, key->symbol, key->symbol ? 0 : key->addr,
					 !!(key->view & VIEW_KERNEL), key->outer != NO_INDEX };

		frame->place.site = catalog_site(worker->job->catalog, &site);
		frame->place.addr = key->addr;
		if (worker->plan->needs & NEEDS_LINE) {
			if (!source && key->object &&
			    object_source(key->object, key->addr, &innermost, 1))
				source = &innermost;
			frame->place.line = source_line(worker, &frame->place, source);
		}
		frame->row = frame_row(worker, frame);
	}
	return table_index(&worker->frames, frame);
}

static void add_inlined(struct worker *worker, struct spot *spot, struct frame_key *key,
			const struct source_frame *sources, size_t depth)
{
	while (depth--) {
		if (!sources[depth].inlined)
			continue;
		key->outer = spot->frame;
		key->symbol = sources[depth].inlined;
		spot->frame = intern_frame(worker, key, &sources[depth]);
		spot->inlined = true;
	}
}

/* Narrows @span to the addresses that have the same inlined functions as @addr. */
static size_t find_inlined(const struct frame_key *key, u64 addr, bool lines,
			   struct source_frame *sources, struct span *span)
{
	struct span same = { key->symbol->start, key->symbol->end };
	bool back = key->view & VIEW_RETURN && addr > key->symbol->start;
	size_t depth;

	if (lines)
		return object_source(key->object, addr - back, sources, MAX_INLINE_DEPTH);
	depth = object_inlines(key->object, addr - back, sources, MAX_INLINE_DEPTH, &same.low,
			       &same.high);
	span->low = max(span->low, same.low + back);
	span->high = min(span->high, same.high + back);
	return depth;
}

/* Widens @spot to the part of its block that lies in @map, and in @span. */
static void widen(struct spot *spot, const struct map *map, struct span span)
{
	u64 addr = spot->start, in_object = addr + map->shift, in_block = addr % SPOT_BLOCK;
	u64 before = min(in_object - span.low, addr - map->start),
	    after = min(span.high - in_object, map->end - addr);

	before = min(before, in_block);
	spot->start -= before;
	spot->size = before + min(after, SPOT_BLOCK - in_block);
}

/* @map is the one that @spot lies in, or NULL. */
static void spot_fill(struct worker *worker, const struct map *map, struct spot *spot)
{
	u64 addr = spot->start + (map ? map->shift : 0);
	struct span span = {};
	struct source_frame sources[MAX_INLINE_DEPTH];
	struct frame_key key = { .view = spot->view, .outer = NO_INDEX };
	unsigned int needs = worker->plan->needs;
	size_t depth = 0;

	if (map) {
		key.object = map->object;
		key.symbol = object_symbol_around(map->object, addr, &span.low, &span.high);
	}
	if (needs & (key.symbol ? NEEDS_ADDRESS : NEEDS_ADDRESS | NEEDS_SITES))
		key.addr = addr;
	if (key.symbol && spot->view & VIEW_INLINES)
		depth = find_inlined(&key, addr, needs & NEEDS_LINE, sources, &span);
	if (key.symbol && !(needs & NEEDS_ADDRESS))
		widen(spot, map, span);
	/* Only its line depends on how a frame was come by. */
	if (!(needs & NEEDS_LINE))
		key.view &= ~(VIEW_INLINES | VIEW_RETURN);

	spot->named = key.symbol;
	spot->frame = intern_frame(worker, &key, depth ? &sources[depth - 1] : NULL);
	add_inlined(worker, spot, &key, sources, depth);
	spot->row = worker->frames.items[spot->frame].row;
	/*
	 * One frame has stood for all the nameless addresses of the object, but each has its row.
	 */
	if (!key.symbol && key.addr != addr) {
		struct place place = { .site = worker->frames.items[spot->frame].place.site,
				       .addr = addr };

		spot->row = worker_row_of(worker, spot->view >> VIEW_SHIFT,
					  &(struct entry){ .at = &place });
	}
}

/* The slot that has @addr, or else the one to keep it in. */
static struct spot *slot_for(const struct worker *worker, const void *owner, u32 view, u64 addr)
{
	struct spot *block = spot_of_block(worker, owner, view, addr);
	bool taken = block->size && block->start / SPOT_BLOCK == addr / SPOT_BLOCK &&
		     block->owner == owner && block->view == view;

	return taken && !spot_has(block, owner, view, addr) ?
		       spot_slot(worker, owner, view, ~addr) :
		       block;
}

/* Each short process is a new address space, but runs the same few files. */
static void fill_from_file(struct worker *worker, const struct map *map, struct spot *spot)
{
	u64 offset = spot->start + map->shift;
	struct spot *known = slot_for(worker, map->object, spot->view, offset);
	const void *maps = spot->owner;

	if (spot_has(known, map->object, spot->view, offset)) {
		*spot = *known;
		spot->owner = maps;
		spot->start -= map->shift;
		return;
	}
	spot_fill(worker, map, spot);
	*known = *spot;
	known->owner = map->object;
	known->start += map->shift;
}

/* Whether @map is of a file, and every block of it is a block of that file. */
static bool has_whole_blocks(const struct map *map)
{
	return map && map->object->desc.kind == OBJECT_FILE &&
	       !((map->start | map->end | map->shift) % SPOT_BLOCK);
}

const struct spot *spot_seek(struct worker *worker, const struct maps *maps, u32 view, u64 addr)
{
	struct spot found = { .start = addr, .size = 1, .owner = maps, .view = view };
	struct spot *slot = slot_for(worker, maps, view, addr);
	const struct map *map;

	if (spot_has(slot, maps, view, addr))
		return slot;
	map = maps_find(maps, addr);
	if (has_whole_blocks(map))
		fill_from_file(worker, map, &found);
	else
		spot_fill(worker, map, &found);
	*slot = found;
	return slot;
}
