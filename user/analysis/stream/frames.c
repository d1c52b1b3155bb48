// SPDX-License-Identifier: GPL-2.0
#include "analysis/stream/frames.h"

#include "base/strings.h"
#include "resolve/unwind/callers.h"

#define MAX_UNWOUND 1024
#define MAX_INLINED 64

struct symbol_name {
	const struct symbol *key;
	const char *name;
};

/* The functions inlined at an address: a range of namer.inlined. */
struct inlining {
	struct {
		struct object *object;
		u64 addr;
	} key;
	u32 first, count;
};

struct namer {
	const struct recording *recording;
	struct callers callers;
	struct frames chain;
	struct strings pool;
	TABLE(struct symbol_name) names;
	TABLE(struct inlining) inlinings;
	VEC(const struct symbol *) inlined;
	u64 serial;
	struct frame recent[FRAME_SLOTS];
};

struct namer *namer_new(const struct recording *recording)
{
	struct namer *namer = xcalloc(1, sizeof(*namer));

	namer->recording = recording;
	return namer;
}

void namer_free(struct namer *namer)
{
	callers_free(&namer->callers);
	strings_free(&namer->pool);
	table_free(&namer->names);
	table_free(&namer->inlinings);
	vec_free(&namer->inlined);
	vec_free(&namer->chain);
	free(namer);
}

static const char *symbol_name(struct namer *namer, struct object *object,
			       const struct symbol *symbol)
{
	struct symbol_name *entry = table_add(&namer->names, &symbol);

	if (!entry->name) {
		char *name = symbol_demangle(object, symbol);

		entry->name = strings_add(&namer->pool, name);
		free(name);
	}
	return entry->name;
}

static void name_frame(struct namer *namer, struct frame *frame)
{
	const struct symbol *symbol =
		frame->object ? object_symbol(frame->object, frame->addr) : NULL;

	frame->serial = ++namer->serial;
	frame->named = symbol;
	frame->name = symbol ? symbol_name(namer, frame->object, symbol) : "[unknown]";
	frame->offset = symbol ? frame->addr - symbol->start : 0;
}

static void resolve(struct namer *namer, const struct maps *maps, u64 ip, struct frame *frame)
{
	const struct map *map = maps_find(maps, ip);
	struct object *object = map ? map->object : NULL;
	u64 addr = map ? ip + map->shift : ip;
	u32 slot = hash_mix((uintptr_t)object, ip) % FRAME_SLOTS;
	struct frame *recent = &namer->recent[slot];

	/* A JIT compiler goes on naming code while it is watched. */
	if (recent->ip != ip || recent->object != object || recent->addr != addr || !recent->name ||
	    (object && object->desc.kind == OBJECT_JIT)) {
		*recent = (struct frame){ .ip = ip, .addr = addr, .object = object, .slot = slot };
		name_frame(namer, recent);
	}
	*frame = *recent;
}

void namer_sample(struct namer *namer, const struct item *item, struct frame *frame)
{
	resolve(namer, view_maps(&item->actor->view, item->sample.cpumode), item->sample.ip, frame);
}

void namer_address(struct namer *namer, const struct item *item, u64 ip, struct frame *frame)
{
	resolve(namer, item->actor->view.user, ip, frame);
	if (!frame->object)
		resolve(namer, item->actor->view.kernel, ip, frame);
}

static const struct inlining *find_inlining(struct namer *namer, const struct frame *frame)
{
	typeof(namer->inlinings.items->key) key = { frame->object, frame->addr };
	struct inlining *inlining = table_find(&namer->inlinings, &key);
	struct source_frame sources[MAX_INLINED];
	u64 low = frame->addr, high = low + 1;
	size_t count;

	if (inlining)
		return inlining;
	inlining = table_add(&namer->inlinings, &key);
	inlining->first = namer->inlined.len;
	count = object_inlines(frame->object, frame->addr, sources, MAX_INLINED, &low, &high);
	for (; inlining->count < count && sources[inlining->count].inlined; inlining->count++)
		vec_push(&namer->inlined, sources[inlining->count].inlined);
	return inlining;
}

static void add_inlined(struct namer *namer, struct frame frame)
{
	const struct inlining *inlining = find_inlining(namer, &frame);

	frame.inlined = true;
	frame.serial = 0;
	for (u32 i = 0; i < inlining->count; i++) {
		frame.name =
			symbol_name(namer, frame.object, namer->inlined.items[inlining->first + i]);
		vec_push(&namer->chain, frame);
	}
}

const struct frames *namer_chain(struct namer *namer, const struct item *item)
{
	const struct thread_view *view = &item->actor->view;
	struct callers *callers = &namer->callers;
	u32 cpumode = PERF_RECORD_MISC_USER;
	struct frame frame;

	callers_find(callers, namer->recording, view->user, &item->sample, MAX_UNWOUND);
	namer->chain.len = 0;
	for (size_t i = 0; i < callers->len; i++) {
		cpumode = chain_cpumode(callers->words[i], cpumode);
		if (is_chain_marker(callers->words[i]))
			continue;
		resolve(namer, view_maps(view, cpumode), callers->words[i], &frame);
		/* As in perf, unwound frames show what was inlined into them. */
		if (i >= callers->first_unwound && frame.named)
			add_inlined(namer, frame);
		vec_push(&namer->chain, frame);
	}
	return &namer->chain;
}
