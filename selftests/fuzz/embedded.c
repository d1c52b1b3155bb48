// SPDX-License-Identifier: GPL-2.0
/* The section of embedded symbols, and the names in it through the demangler. */
#include "resolve/objects/objects.h"

#define ADDRESSES 32

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void ask(struct object *object, u64 addr)
{
	const struct symbol *symbol = object_symbol(object, addr);
	struct source_frame frames[4];
	size_t count = object_source(object, addr, frames, ARRAY_SIZE(frames));
	struct frame_rule rule;

	if (symbol)
		free(symbol_demangle(object, symbol));
	for (size_t i = 0; i < count; i++)
		if (frames[i].inlined)
			free(symbol_demangle(object, frames[i].inlined));
	if (!object_frame_rule(object, addr, &rule))
		return;
	for (int i = 0; i < rule.nr_steps; i++)
		if (rule.steps[i].target > FRAME_RETURN ||
		    (rule.steps[i].base > FRAME_CFA && rule.steps[i].base != FRAME_EXPRESSION))
			abort();
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static const char opening[] = "O0 0 0 0 0 0 0 0 object";
	const struct object_desc desc = { .path = "object", .name = "object" };
	const struct names_options options = {};
	struct recording recording = {};
	struct warnings warnings = {};
	struct objects *objects = objects_new(&recording, &options, &warnings);
	struct object *object = objects_add(objects, &desc);

	buffer_add(&recording.features[FEATURE_PROFRING_SYMBOLS], opening, sizeof(opening));
	buffer_add(&recording.features[FEATURE_PROFRING_SYMBOLS], data, size);
	for (u64 addr = 0; addr < ADDRESSES; addr++)
		ask(object, addr);
	objects_free(objects);
	recording_free(&recording);
	warnings_free(&warnings);
	return 0;
}
