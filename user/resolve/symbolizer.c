// SPDX-License-Identifier: GPL-2.0
/* Naming one sample's addresses, through a cache of recent addresses. */
#include "resolve/symbolizer.h"

#include "base/strings.h"

struct symbol_name {
	const struct symbol *key;
	const char *name;
};

/* An address that was looked up lately. */
struct recent {
	struct frame frame;
	unsigned int flags;
	/* A JIT compiler may give the address another name at any time. */
	bool unsettled;
	/* The functions inlined there, innermost first. */
	VEC(struct frame) inlined;
};

struct symbolizer {
	struct resolver resolver;
	unsigned int flags;
	struct frames chain;
	struct strings pool;
	TABLE(struct symbol_name) names;
	u64 serial;
	struct recent recent[FRAME_SLOTS];
};

struct symbolizer *symbolizer_new(const struct recording *recording, unsigned int flags,
				  u32 max_stack)
{
	struct symbolizer *symbolizer = xcalloc(1, sizeof(*symbolizer));

	symbolizer->resolver.recording = recording;
	symbolizer->resolver.max_stack = max_stack;
	symbolizer->flags = flags;
	return symbolizer;
}

void symbolizer_free(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	for (size_t i = 0; i < FRAME_SLOTS; i++)
		vec_free(&symbolizer->recent[i].inlined);
	resolver_release(&symbolizer->resolver);
	strings_free(&symbolizer->pool);
	table_free(&symbolizer->names);
	vec_free(&symbolizer->chain);
	free(symbolizer);
}

static const char *symbol_name(struct symbolizer *symbolizer, struct object *object,
			       const struct symbol *symbol)
{
	struct symbol_name *entry = table_add(&symbolizer->names, &symbol);

	if (!entry->name) {
		char *name = symbol_demangle(object, symbol);

		entry->name = strings_add(&symbolizer->pool, name);
		free(name);
	}
	return entry->name;
}

static void fill(struct symbolizer *symbolizer, const struct map *map, u64 ip,
		 struct recent *recent)
{
	struct resolved_address at;
	struct frame frame;

	resolve_address(map, ip, recent->flags, &at);
	recent->frame = frame = (struct frame){
		.ip = ip,
		.addr = at.addr,
		.offset = at.symbol ? at.addr - at.symbol->start : 0,
		.object = at.object,
		.name = at.symbol ? symbol_name(symbolizer, at.object, at.symbol) : "[unknown]",
		.file = at.file,
		.line = at.line,
		.slot = recent - symbolizer->recent,
		.serial = ++symbolizer->serial,
		.named = at.symbol,
	};
	recent->unsettled = map && jit_is_live(map->object);
	frame.inlined = true;
	frame.serial = 0;
	recent->inlined.len = 0;
	for (size_t i = 0; i < at.nr_inlined; i++) {
		frame.name = symbol_name(symbolizer, at.object, at.inlined[i].inlined);
		frame.file = at.inlined[i].file;
		frame.line = at.inlined[i].line;
		vec_push(&recent->inlined, frame);
	}
}

static const struct recent *look_up(struct symbolizer *symbolizer, const struct maps *maps, u64 ip,
				    unsigned int flags)
{
	const struct map *map = maps_find(maps, ip);
	struct object *object = map ? map->object : NULL;
	struct recent *recent =
		&symbolizer->recent[hash_mix((uintptr_t)object + flags, ip) % FRAME_SLOTS];
	const struct frame *frame = &recent->frame;

	if (frame->ip != ip || frame->object != object || recent->flags != flags || !frame->name ||
	    (map && frame->addr != ip + map->shift) || recent->unsettled) {
		recent->flags = flags;
		fill(symbolizer, map, ip, recent);
	}
	return recent;
}

void symbolize_sample(struct symbolizer *symbolizer, const struct thread_view *view,
		      const struct sample *sample, struct frame *frame)
{
	const struct maps *maps = view_maps(view, sample->cpumode);

	*frame = look_up(symbolizer, maps, sample->ip, symbolizer->flags & RESOLVE_LINES)->frame;
}

void symbolize_address(struct symbolizer *symbolizer, const struct thread_view *view, u64 ip,
		       struct frame *frame)
{
	const struct maps *maps = maps_find(view->user, ip) ? view->user : view->kernel;

	*frame = look_up(symbolizer, maps, ip, symbolizer->flags & RESOLVE_LINES)->frame;
}

const struct frames *symbolize_chain(struct symbolizer *symbolizer, const struct thread_view *view,
				     const struct sample *sample)
{
	struct frames *frames = &symbolizer->chain;
	struct chain chain;

	resolver_chain(&symbolizer->resolver, view, sample, &chain);
	frames->len = 0;
	frames->cut = chain.cut;
	for (struct chain_cursor cursor = CHAIN_START; chain_next(&chain, &cursor);) {
		const struct recent *recent = look_up(symbolizer, view_maps(view, cursor.cpumode),
						      cursor.ip, symbolizer->flags | cursor.flags);

		if (recent->inlined.len)
			vec_append(frames, recent->inlined.items, recent->inlined.len);
		vec_push(frames, recent->frame);
	}
	return frames;
}
