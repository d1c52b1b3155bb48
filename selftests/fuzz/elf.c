// SPDX-License-Identifier: GPL-2.0
/*
 * An ELF file: its symbols, stubs, source lines and unwind rules. Its own bytes then serve as the
 * registers and the stack that those rules are run on.
 */
#include "resolve/objects/state.h"
#include "resolve/space/maps.h"
#include "resolve/unwind/unwind.h"

#define STEP 24
#define MAX_OFFSET 0x1800

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void ask(struct object *object, u64 addr)
{
	u64 low, high;
	const struct symbol *symbol = object_symbol_around(object, addr, &low, &high);
	struct source_frame frames[8];
	struct symbol_code code;

	if (symbol && symbol_code(object, symbol, &code))
		hash_bytes(code.bytes, code.size);
	if (symbol)
		free(symbol_demangle(object, symbol));
	object_source(object, addr, frames, ARRAY_SIZE(frames));
	object_source_around(object, addr,
			     &(struct source_query){ .frames = frames,
						     .limit = ARRAY_SIZE(frames),
						     .around = { low, high } });
}

static void unwind_everywhere(struct recording *recording, struct object *object, const u8 *stack,
			      size_t size)
{
	const struct image *image = state_of(object)->binary;
	const struct map map = { .end = U64_MAX, .object = object, .executable = true };
	struct event event = { .attr.sample_regs_user = U64_MAX };
	u64 registers[64], ips[16];
	const struct sample sample = {
		.event = &event,
		.user_regs = registers,
		.user_abi = image->wide ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_32,
		.user_stack = stack,
		.user_stack_size = size,
	};
	struct unwinder *unwinder = unwinder_new(recording);
	struct map_store store = {};
	const struct maps *maps = maps_with(&store, NULL, &map);

	recording->host.arch = xstrdup(image->machine == EM_AARCH64 ? "aarch64" : "x86_64");
	for (u64 addr = 0; addr < min(size, MAX_OFFSET); addr += STEP) {
		for (size_t i = 0; i < ARRAY_SIZE(registers); i++)
			registers[i] = addr;
		unwind_user(unwinder, maps, &sample, (struct fp_chain){ registers, 4 },
			    &(struct unwound){ .ips = ips, .limit = ARRAY_SIZE(ips) });
		if (maps_find(maps, addr))
			unwind_chain_end(unwinder, maps_find(maps, addr), addr);
		ask(object, addr);
	}
	unwinder_free(unwinder);
	arena_free(&store.arena);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const struct object_desc desc = { .kind = size % 2 ? OBJECT_VDSO : OBJECT_FILE,
					  .path = "object",
					  .name = "object" };
	const struct names_options options = { .symfs = "/nonexistent" };
	struct recording recording = {};
	struct warnings warnings = {};
	struct objects *objects = objects_new(&recording, &options, &warnings);
	struct object *object = objects_add(objects, &desc);
	struct object_state *state = state_of(object);

	state->binary = image_from_memory(xmemdup(data, size), size);
	state->loaded |= 1U << PART_BINARY;
	if (state->binary)
		unwind_everywhere(&recording, object, data, size);
	objects_free(objects);
	recording_free(&recording);
	warnings_free(&warnings);
	return 0;
}
