// SPDX-License-Identifier: GPL-2.0
/* An object's source lines and inlined functions. */
#include "resolve/elf/dwarf.h"
#include "resolve/elf/gopclntab.h"
#include "resolve/objects/embed.h"
#include "resolve/objects/jit-code.h"
#include "resolve/objects/locate.h"

static bool has_dwarf(const struct image *image)
{
	return image &&
	       (image_section(image, ".debug_info") || image_section(image, ".zdebug_info"));
}

static struct image *open_shared(void *context, const struct image *debug, const char *name,
				 const struct build_id *id)
{
	return locate_shared_debug(context, debug, name, id);
}

void source_load(struct object_state *state)
{
	const struct source_files files = { open_shared, state->set, !state->set->options->symfs };
	struct image *image;

	object_need(state, PART_BINARY);
	image = state->binary;
	if (!has_dwarf(image)) {
		object_need(state, PART_DEBUG);
		image = state->debug;
	}
	if (has_dwarf(image))
		state->source = debug_info_open(image, &files);
}

static size_t find_in_dwarf(struct object_state *state, u64 addr, u64 link,
			    struct source_query *query)
{
	size_t count;

	query->around.start = link - min(addr - query->around.start, link);
	query->around.end = link + min(query->around.end - addr, U64_MAX - link);
	pthread_mutex_lock(&state->lock);
	count = debug_info_find(state->source, link, query);
	pthread_mutex_unlock(&state->lock);
	query->around.start += addr - link;
	query->around.end += addr - link;
	return count;
}

static bool jit_line(const struct object_state *state, u64 addr, struct source_query *query)
{
	const struct jit_function *function = jit_code_find(state, addr, NULL);
	const struct jit_line *line;

	if (!function || !function->nr_lines)
		return false;
	for (line = function->lines + function->nr_lines - 1; line > function->lines; line--)
		if (line->offset <= addr - function->symbol.start)
			break;
	query->around = (struct range){ addr, addr + 1 };
	*query->frames = (struct source_frame){ NULL, line->file, line->line };
	return *line->file;
}

size_t object_source_around(struct object *object, u64 addr, struct source_query *query)
{
	const struct range alone = { addr, addr + 1 };
	struct object_state *state = state_of(object);
	size_t count;
	u64 link;

	object_need(state, PART_EMBEDDED);
	if (state->embedded) {
		query->around = alone;
		if (embedded_source(state->embedded, addr, query->frames, query->limit, &count))
			return count;
	}
	if (state->jit)
		return query->lines && query->limit && jit_line(state, addr, query);
	if (!query->limit || !object_link_address(state, addr, &link))
		return 0;
	object_need(state, PART_SOURCE);
	if (state->source)
		return find_in_dwarf(state, addr, link, query);
	if (!query->lines)
		return 0;
	object_need(state, PART_GO);
	if (!state->go)
		return 0;
	query->around = alone;
	return gopclntab_line(state->go, link, query->frames);
}

size_t object_source(struct object *object, u64 addr, struct source_frame *frames, size_t limit)
{
	struct source_query query = { frames, limit, true, { addr, addr + 1 } };

	return object_source_around(object, addr, &query);
}
