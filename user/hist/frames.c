// SPDX-License-Identifier: GPL-2.0
/* From a sampled address to its frames: the work that a worker's cache of spots saves. */
#include "hist/worker.h"

#define MAX_INLINE_DEPTH 32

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

void spot_fill(struct worker *worker, struct spot *spot)
{
	const struct map *map = maps_find(spot->maps, spot->addr);
	u64 addr = spot->addr + (map ? map->shift : 0);
	struct source_frame sources[MAX_INLINE_DEPTH];
	struct frame_key key = { .view = spot->view, .outer = NO_INDEX };
	size_t depth = 0;

	if (map) {
		key.object = map->object;
		key.symbol = object_symbol(map->object, addr);
	}
	if (!key.symbol || worker->plan->needs & NEEDS_ADDRESS)
		key.addr = addr;
	if (key.symbol && spot->view & VIEW_INLINES)
		depth = object_source(key.object, addr, sources, ARRAY_SIZE(sources));
	/* With nothing inlined, both views have the same frame. */
	if (depth <= 1)
		key.view &= ~VIEW_INLINES;

	spot->named = key.symbol;
	spot->frame = intern_frame(worker, &key, depth ? &sources[depth - 1] : NULL);
	while (depth--) {
		if (!sources[depth].inlined)
			continue;
		key.outer = spot->frame;
		key.symbol = sources[depth].inlined;
		spot->frame = intern_frame(worker, &key, &sources[depth]);
		spot->inlined = true;
	}
	spot->row = worker->frames.items[spot->frame].row;
}
