// SPDX-License-Identifier: GPL-2.0
/* The processors whose stacks can be unwound, and a sample's registers as DWARF numbers them. */
#include <elf.h>

#include "resolve/unwind/walk.h"

#if defined(__x86_64__)
#define NATIVE_ARCH "x86_64"
#elif defined(__aarch64__)
#define NATIVE_ARCH "aarch64"
#else
#define NATIVE_ARCH ""
#endif

static const struct machine x86_64 = {
	.numbers = { 0, 3, 2, 1, 4, 5, 6, 7, FRAME_RETURN, [9 ... 15] = UNUSED_REGISTER, 8, 9, 10,
		     11, 12, 13, 14, 15 },
	.nr_sampled = 24,
	.word = 8,
	.sp = 7,
	.fp = 6,
	.pc = 16,
	.elf_machine = EM_X86_64,
};

static const struct machine x86_32 = {
	.numbers = { 0, 3, 1, 2, 6, 7, 5, 4, FRAME_RETURN },
	.nr_sampled = 9,
	.word = 4,
	.sp = 4,
	.fp = 5,
	.pc = 8,
	.elf_machine = EM_386,
};

static const struct machine arm64 = {
	.numbers = { 0,	 1,  2,	 3,  4,	 5,  6,	 7,  8,	 9,  10, 11, 12, 13, 14, 15,	      16,
		     17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, FRAME_RETURN },
	.nr_sampled = 33,
	.word = 8,
	.sp = 31,
	.fp = 29,
	.link = 30,
	.pc = 32,
	.elf_machine = EM_AARCH64,
};

void machines_choose(struct unwinder *unwinder)
{
	/* An unfinished file does not say, and is most likely read where it was made. */
	const char *arch = unwinder->recording->host.arch ?: NATIVE_ARCH;

	if (!strcmp(arch, "x86_64") || (arch[0] == 'i' && strstr(arch, "86"))) {
		unwinder->narrow = &x86_32;
		unwinder->wide = &x86_64;
	} else if (!strcmp(arch, "aarch64") || !strcmp(arch, "arm64")) {
		unwinder->wide = &arm64;
	}
}

bool walk_start(struct walk *walk, struct unwinder *unwinder, const struct maps *maps,
		const struct sample *sample)
{
	const struct machine *machine =
		sample->user_abi == PERF_SAMPLE_REGS_ABI_32 ? unwinder->narrow : unwinder->wide;
	const unaligned_u64 *value = sample->user_regs;
	u64 sampled;

	if (!machine || !value)
		return false;
	*walk = (struct walk){ .unwinder = unwinder,
			       .machine = machine,
			       .maps = maps,
			       .stack = sample->user_stack,
			       .swapped = unwinder->recording->swapped };
	sampled = sample->event->attr.sample_regs_user & ((1ULL << machine->nr_sampled) - 1);
	for (; sampled; sampled &= sampled - 1)
		walk->registers[machine->numbers[__builtin_ctzll(sampled)]] = *value++;
	walk->bottom = walk->registers[machine->sp];
	if (sample->user_stack_size >= machine->word)
		walk->reach = sample->user_stack_size - machine->word + 1;
	return true;
}

/* A signature fills the bits above an address, and no recording says how many those are. */
u64 walk_strip(const struct walk *walk, u64 addr)
{
	static const u8 widths[] = { 52, 48, 47, 42, 39, 36 };

	for (size_t i = 0; walk->machine->link && addr >> 36 && i < ARRAY_SIZE(widths); i++) {
		u64 bare = addr & ((1ULL << widths[i]) - 1);

		if (maps_find(walk->maps, bare - 1))
			return bare;
	}
	return addr;
}
