// SPDX-License-Identifier: GPL-2.0
#include "resolve/elf/calls.h"

#include <elf.h>
#include <endian.h>

#define X86_CALL_DIRECT 0xe8
#define X86_GROUP_5 0xff

/* The length of "call *OPERAND", from its ModRM byte and the SIB byte that may follow; or 0. */
static int x86_indirect_size(u8 modrm, u8 sib)
{
	int mod = modrm >> 6, rm = modrm & 7, size = 2 + (mod != 3 && rm == 4);

	if ((modrm >> 3 & 7) != 2)
		return 0;
	if (mod == 2 || (!mod && (rm == 5 || (rm == 4 && (sib & 7) == 5))))
		return size + 4;
	return size + (mod == 1);
}

static void decode_x86(const u8 *end, struct call_site *call)
{
	for (int size = 2; size <= MAX_CALL_SIZE; size++)
		if (end[-size] == X86_GROUP_5 &&
		    x86_indirect_size(end[1 - size], size > 2 ? end[2 - size] : 0) == size)
			call->kind = CALL_INDIRECT;
	if (end[-5] == X86_CALL_DIRECT) {
		call->kind = CALL_DIRECT;
		call->distance = (s32)le32toh(*(const unaligned_u32 *)(end - 4));
	}
}

static void decode_arm64(const u8 *end, struct call_site *call)
{
	u32 insn = le32toh(*(const unaligned_u32 *)(end - 4));

	if ((insn & 0xfc000000) == 0x94000000) {
		/* BL counts its 26 bits in instructions, from itself. */
		call->kind = CALL_DIRECT;
		call->distance = (s64)((s32)(insn << 6) >> 6) * 4 - 4;
	} else if ((insn & 0xfefff000) == 0xd63f0000) {
		/* BLR, and its forms that authenticate. */
		call->kind = CALL_INDIRECT;
	}
}

bool call_decode(u16 machine, const u8 *end, struct call_site *call)
{
	*call = (struct call_site){ CALL_NONE, 0 };
	if (machine == EM_X86_64 || machine == EM_386)
		decode_x86(end, call);
	else if (machine == EM_AARCH64)
		decode_arm64(end, call);
	else
		return false;
	return true;
}
