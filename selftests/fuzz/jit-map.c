// SPDX-License-Identifier: GPL-2.0
/* A JIT map or a jitdump. Whatever it holds, an address is named by the last function to cover it. */
#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include "resolve/elf/cfi-rules.h"
#include "resolve/objects/jit-file.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void check(const struct jit_table *table, u64 addr)
{
	const struct jit_function *last = NULL;

	vec_for_each(function, &table->functions)
		if ((*function)->symbol.start <= addr && addr < (*function)->symbol.end)
			last = *function;
	if (jit_table_find(table, addr, U64_MAX, NULL) != last)
		abort();
}

static void read_frames(const struct jit_function *function)
{
	struct cfi_table frames = {};
	struct frame_rule rule;

	cfi_open_memory(&frames, EM_X86_64, function->frames, function->frames_size);
	if (frames.extents.len)
		cfi_rule(&frames, frames.extents.items[0].end - 1, &rule);
	cfi_close(&frames);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct jit_table table = { .finds_reuse = true };
	int fd = memfd_create("jit", 0);
	struct jit_position at = {};

	if (write(fd, data, size) != (ssize_t)size)
		abort();
	if (!jitdump_read(fd, (off_t)size, true, &at, &table))
		jit_map_read(fd, (off_t)size, true, &at, &table);
	vec_for_each(function, &table.functions) {
		check(&table, (*function)->symbol.start - 1);
		check(&table, (*function)->symbol.start);
		check(&table, (*function)->symbol.end - 1);
		check(&table, (*function)->symbol.end);
		read_frames(*function);
	}
	jit_table_compact(&table);
	jit_table_free(&table);
	close(fd);
	return 0;
}
