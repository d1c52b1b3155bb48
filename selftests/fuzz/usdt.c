// SPDX-License-Identifier: GPL-2.0
/* The section .note.stapsdt, and the operands of its notes. No operand may add to a definition. */
#include <elf.h>

#include "capture/probes/usdt-notes.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void check_arguments(const char *text, u16 machine)
{
	static const char allowed[] = "%\\+-(,)0123456789abcdiprsx";
	struct usdt_argument argument;

	while (usdt_next_argument(&text, machine, &argument)) {
		if (argument.place[strspn(argument.place, allowed)] ||
		    argument.registers[strspn(argument.registers, allowed)] ||
		    __builtin_popcount(argument.size) != 1 || argument.size > 8)
			abort();
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct cursor section = { .next = data, .left = size };
	char *text = xstrndup((const char *)data, size);
	struct usdt_note note;

	while (usdt_next_note(&section, &note)) {
		if (strlen(note.provider) + strlen(note.name) > size)
			abort();
		check_arguments(note.arguments, EM_X86_64);
	}
	check_arguments(text, EM_X86_64);
	check_arguments(text, EM_AARCH64);
	free(text);
	return 0;
}
