// SPDX-License-Identifier: GPL-2.0
/*
 * An input is a program that is to be probed: its symbols, its imports, its inlined calls, and the
 * way from each function to its exits. The same bytes are then the memory of a process whose file was
 * deleted.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "capture/probes/exits.h"
#include "capture/probes/instances.h"
#include "resolve/elf/loaded.h"

#define MAX_FUNCTIONS 16

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void follow(struct program *program, const struct code_symbol *function)
{
	struct addresses choices = {};
	struct exits exits;

	exits_find(&exits, NULL, program, function->start);
	if (function->indirect)
		program_choices(program, function->start, &choices);
	exits_free(&exits);
	vec_free(&choices);
}

static void find_inlined(struct program *program)
{
	struct code_reader reader = program_reader(program);
	struct instances instances = {};
	struct strings texts = {};
	struct name_pattern all;

	name_pattern_init(&all, "*");
	if (program_dwarf(program))
		instances_find(&instances, program_dwarf(program), &reader, &all, &texts);
	name_pattern_free(&all);
	strings_free(&texts);
	vec_free(&instances);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	int fd = memfd_create("program", 0);
	struct words needed = {};
	struct program *program;

	if (write(fd, data, size) != (ssize_t)size)
		abort();
	image_close(image_from_process(fd, 0));
	program = program_open(fd, "", "program");
	if (!program)
		return 0;
	image_dynamic_texts(program->image, DT_NEEDED, &needed);
	for (size_t i = 0; i < min(program->symbols.len, MAX_FUNCTIONS); i++)
		follow(program, &program->symbols.items[i]);
	find_inlined(program);
	words_free(&needed);
	program_close(program);
	return 0;
}
