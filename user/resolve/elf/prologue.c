// SPDX-License-Identifier: GPL-2.0
/* Guessing an x86 frame's unwind rule from the function's first or last instructions. */
#include "resolve/elf/prologue.h"

#include <elf.h>
#include <endian.h>
#include <string.h>

#include "decode/perf/cursor.h"

/* Compilers mix other work into a prologue, but not for longer than this. */
#define MAX_PROLOGUE 128

#define X86_BP 5
#define X86_PUSH 0x50
#define X86_POP 0x58
#define X86_RET 0xc3
#define REX_B 1
#define REX_R 4
#define REX_W 8

struct x86_instruction {
	/* With 0x0f in the high byte for a two-byte opcode. */
	u16 opcode;
	u8 rex, modrm;
	s32 immediate;
};

/* Bytes pushed since the call, in all and at two moments. 0 for one that has not come. */
struct x86_frame {
	s32 size, bp_saved, bp_set;
};

static void take_modrm(struct cursor *code, struct x86_instruction *insn)
{
	u8 modrm = insn->modrm = cursor_u8(code), mod = modrm >> 6, base = modrm & 7;

	if (mod != 3 && base == 4)
		base = cursor_u8(code) & 7;
	cursor_take(code, mod == 1 ? 1 : mod == 2 || (!mod && base == X86_BP) ? 4 : 0);
}

/* Knows the plain instructions that are found in prologues. False at any other. */
static bool decode(struct cursor *code, bool wide, struct x86_instruction *insn)
{
	u8 byte = cursor_u8(code);

	*insn = (struct x86_instruction){};
	if (byte == 0x66 || byte == 0xf2 || byte == 0xf3 || byte == 0x64)
		byte = cursor_u8(code);
	if (wide && byte >> 4 == 4) {
		insn->rex = byte;
		byte = cursor_u8(code);
	}
	insn->opcode = byte == 0x0f ? 0x0f00 | cursor_u8(code) : byte;
	switch (insn->opcode) {
	case 0x00 ... 0x3f:
		if (byte & 4)
			return false;
		fallthrough;
	case 0x63:
	case 0x84 ... 0x8d:
	case 0x0f10 ... 0x0f2f:
	case 0x0f40 ... 0x0f6f:
	case 0x0f7e ... 0x0f7f:
	case 0x0faf:
	case 0x0fb6 ... 0x0fb7:
	case 0x0fbe ... 0x0fbf:
	case 0x0fd1 ... 0x0ffe:
		take_modrm(code, insn);
		break;
	case 0x80:
	case 0x83:
	case 0xc0 ... 0xc1:
	case 0xc6:
		take_modrm(code, insn);
		fallthrough;
	case 0x70 ... 0x7f:
		insn->immediate = (cursor_u8(code) ^ 0x80) - 0x80;
		break;
	case 0x81:
	case 0xc7:
		take_modrm(code, insn);
		fallthrough;
	case 0x0f80 ... 0x0f8f:
		insn->immediate = (s32)cursor_u32(code);
		break;
	case 0xb8 ... 0xbf:
		cursor_take(code, insn->rex & REX_W ? 8 : 4);
		break;
	case X86_PUSH ... X86_POP + 7:
	case 0x90:
	case X86_RET:
		break;
	default:
		return false;
	}
	return !code->overrun;
}

static bool is_of_bp(const struct x86_instruction *insn, u8 opcode)
{
	return insn->opcode == opcode + X86_BP && !(insn->rex & REX_B);
}

/* What "add $N, %rsp" or "sub $N, %rsp" adds to the frame; 0 for anything else. */
static s32 growth(const struct x86_instruction *insn)
{
	if ((insn->opcode != 0x81 && insn->opcode != 0x83) || insn->rex & REX_B ||
	    insn->immediate < -(1 << 20) || insn->immediate > 1 << 20)
		return 0;
	return insn->modrm == 0xec ? insn->immediate : insn->modrm == 0xc4 ? -insn->immediate : 0;
}

static bool sets_bp(const struct x86_instruction *insn)
{
	return !(insn->rex & (REX_B | REX_R)) && ((insn->opcode == 0x89 && insn->modrm == 0xe5) ||
						  (insn->opcode == 0x8b && insn->modrm == 0xec));
}

static void read_prologue(struct cursor code, s32 word, struct x86_frame *frame)
{
	/* "push %rbp; mov %rsp, %rbp", which some code comes to only after other work. */
	bool late_frame = word == 8 && memmem(code.next, code.left, "\x55\x48\x89\xe5", 4);
	struct x86_instruction insn;

	*frame = (struct x86_frame){};
	code.left = min(code.left, MAX_PROLOGUE);
	while (decode(&code, word == 8, &insn) && (insn.opcode & ~7) != X86_POP &&
	       insn.opcode != X86_RET && growth(&insn) >= 0) {
		frame->size += (insn.opcode & ~7) == X86_PUSH ? word : growth(&insn);
		if (is_of_bp(&insn, X86_PUSH) && !frame->bp_saved)
			frame->bp_saved = frame->size;
		if (sets_bp(&insn) && frame->bp_saved == word && frame->size == word)
			frame->bp_set = frame->size;
	}
	if (late_frame && !frame->size)
		*frame = (struct x86_frame){ word, word, word };
}

/* True if @code only takes the frame down and returns. */
static bool read_epilogue(struct cursor code, s32 word, struct x86_frame *frame)
{
	struct x86_instruction insn;
	s32 bp_at = -1;

	*frame = (struct x86_frame){};
	for (int i = 0; i < 16 && decode(&code, word == 8, &insn); i++) {
		if (insn.opcode == X86_RET) {
			frame->bp_saved = bp_at < 0 ? 0 : frame->size - bp_at;
			return true;
		}
		if (is_of_bp(&insn, X86_POP))
			bp_at = frame->size;
		if ((insn.opcode & ~7) == X86_POP)
			frame->size += word;
		else if (growth(&insn) < 0)
			frame->size -= growth(&insn);
		else if (insn.opcode != 0x89 || (insn.modrm & 0xc7) == 0xc4)
			break;
	}
	return false;
}

bool prologue_rule(u16 machine, const u8 *code, size_t size, size_t at, struct frame_rule *rule)
{
	const bool swapped = BYTE_ORDER == BIG_ENDIAN, wide = machine == EM_X86_64;
	const u8 sp = wide ? 7 : 4, bp = wide ? 6 : 5;
	const s32 word = wide ? 8 : 4;
	struct x86_frame frame;

	if ((!wide && machine != EM_386) || at > size)
		return false;
	if (!read_epilogue((struct cursor){ code + at, size - at, swapped, false }, word, &frame))
		read_prologue((struct cursor){ code, at, swapped, false }, word, &frame);
	*rule = (struct frame_rule){ .cfa = { FRAME_CFA, frame.bp_set ? bp : sp, false,
					      (frame.bp_set ?: frame.size) + word } };
	rule_add_step(rule, FRAME_RETURN, FRAME_CFA, true, -word);
	if (frame.bp_saved)
		rule_add_step(rule, bp, FRAME_CFA, true, -word - frame.bp_saved);
	return true;
}
