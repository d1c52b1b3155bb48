// SPDX-License-Identifier: GPL-2.0
/* The lengths and the control flow of x86-64 instructions. */
#include "capture/probes/instructions.h"
#include "decode/perf/cursor.h"

#define MAX_LENGTH 15
#define REX_W 8
#define REX_R 4
#define REX_X 2
#define REX_B 1
#define STACK_POINTER 4
/* In a mask of registers. */
#define BIT_AX 1
#define BIT_CX 2
#define ANY_REGISTER 0xffff
/* A switch loads its offset at most this many instructions before it jumps. */
#define SWITCH_LENGTH 8

/*
 * What follows each opcode:
 *
 *	.  nothing		b  1 byte		z  2 or 4 bytes, by the operand size
 *	m  a ModRM byte		w  2 bytes		v  2, 4 or 8 bytes
 *	B  ModRM and b		e  3 bytes		o  an address
 *	Z  ModRM and z		d  4 bytes		p  an opcode, as this is a prefix
 *	x  no such opcode
 */
static const char one_byte[] = "mmmmbzxxmmmmbzx."
			       "mmmmbzxxmmmmbzxx"
			       "mmmmbzpxmmmmbzpx"
			       "mmmmbzpxmmmmbzpx"
			       "pppppppppppppppp"
			       "................"
			       "xx.mppppzZbB...."
			       "bbbbbbbbbbbbbbbb"
			       "BZxBmmmmmmmmmmmm"
			       "..........x....."
			       "oooo....bz......"
			       "bbbbbbbbvvvvvvvv"
			       "BBw...BZe.w..bx."
			       "mmmmxxx.mmmmmmmm"
			       "bbbbbbbbddxb...."
			       "p.pp..mm......mm";
static const char two_bytes[] = "mmmmx.....x.xm.B"
				"mmmmmmmmmmmmmmmm"
				"mmmmxxxxmmmmmmmm"
				"........mxBxxxxx"
				"mmmmmmmmmmmmmmmm"
				"mmmmmmmmmmmmmmmm"
				"mmmmmmmmmmmmmmmm"
				"BBBBmmm.mmmmmmmm"
				"dddddddddddddddd"
				"mmmmmmmmmmmmmmmm"
				"...mBmmm...mBmmm"
				"mmmmmmmmmmBmmmmm"
				"mmBmBBBm........"
				"mmmmmmmmmmmmmmmm"
				"mmmmmmmmmmmmmmmm"
				"mmmmmmmmmmmmmmmm";

struct encoding {
	/* 0x0fXX for an opcode of two or three bytes, and VECTOR under a VEX, EVEX or XOP prefix. */
	u32 opcode;
	u8 rex, mod, reg, rm;
	/* Of VECTOR: the map times 256 plus the opcode, and the register that the prefix names. */
	u16 vector, third;
	bool short_operand, short_address, locked, segment, repeated;
	bool relative, absolute, indexed, on_stack;
	/* The operand that @reg names is %rax; the other is; or its address has %rax. */
	bool ax_in_reg, ax_in_rm, ax_in_address;
	s64 displacement, immediate;
};

#define VECTOR 0xffff

static s64 take_signed(struct cursor *code, u32 size)
{
	const u8 *bytes = cursor_take(code, size);
	u64 value = 0;

	if (!bytes || !size)
		return 0;
	for (u32 i = 0; i < size; i++)
		value |= (u64)bytes[i] << 8 * i;
	return (s64)(value << (64 - 8 * size)) >> (64 - 8 * size);
}

static char take_vector_opcode(struct cursor *code, u8 prefix, struct encoding *insn)
{
	u8 first = cursor_u8(code), opcode;
	u32 map = prefix == 0xc5 ? 1 : first & (prefix == 0x62 ? 7 : 31);
	u8 second = prefix == 0xc5 ? first : cursor_u8(code);

	cursor_take(code, prefix == 0x62);
	opcode = cursor_u8(code);
	insn->opcode = VECTOR;
	insn->vector = map << 8 | opcode;
	/* These bits of the prefix are inverted. */
	insn->rex = (u8)~first >> 5 & (prefix == 0xc5 ? REX_R : REX_R | REX_X | REX_B);
	insn->third = (u8)~second >> 3 & 15;
	if (map == 1 && (opcode == 0x77 || two_bytes[opcode] == 'B'))
		return two_bytes[opcode];
	return map == 3 || map == 8 ? 'B' : map == 10 ? 'Z' : 'm';
}

/* Takes the prefixes and the opcode, and returns the letter for what follows. */
static char take_opcode(struct cursor *code, struct encoding *insn)
{
	u8 byte;

	while (one_byte[byte = cursor_u8(code)] == 'p') {
		insn->rex = (byte & 0xf0) == 0x40 ? byte : 0;
		insn->short_operand |= byte == 0x66;
		insn->short_address |= byte == 0x67;
		insn->locked |= byte == 0xf0;
		insn->repeated |= byte == 0xf3;
		insn->segment |= byte < 0x40;
	}
	if (byte == 0xc4 || byte == 0xc5 || byte == 0x62 ||
	    (byte == 0x8f && code->left && (*code->next & 31) >= 8))
		return take_vector_opcode(code, byte, insn);
	insn->opcode = byte;
	if (byte != 0x0f)
		return one_byte[byte];
	byte = cursor_u8(code);
	insn->opcode = 0x0f00 | byte;
	if (byte == 0x38 || byte == 0x3a)
		cursor_u8(code);
	return two_bytes[byte];
}

static void take_modrm(struct cursor *code, struct encoding *insn)
{
	u8 byte = cursor_u8(code);

	insn->mod = byte >> 6;
	insn->reg = byte >> 3 & 7;
	insn->rm = byte & 7;
	if (insn->mod != 3 && insn->rm == 4) {
		byte = cursor_u8(code);
		insn->indexed = byte >> 6;
		insn->absolute = !insn->mod && (byte & 7) == 5;
		insn->on_stack = (byte & 7) == STACK_POINTER && !(insn->rex & REX_B);
		insn->ax_in_address = !(byte >> 3 & 7) && !(insn->rex & REX_X);
	}
	insn->ax_in_reg = !insn->reg && !(insn->rex & REX_R);
	if (!(byte & 7) && !(insn->rex & REX_B))
		*(insn->mod == 3 ? &insn->ax_in_rm : &insn->ax_in_address) = true;
	insn->relative = !insn->mod && insn->rm == 5;
	if (insn->mod == 1)
		insn->displacement = take_signed(code, 1);
	else if (insn->mod == 2 || insn->relative || insn->absolute)
		insn->displacement = take_signed(code, 4);
}

static u32 immediate_size(char letter, const struct encoding *insn)
{
	u32 operand = insn->short_operand && !(insn->rex & REX_W) ? 2 : 4;

	/* Of these two groups, only TEST has an immediate. */
	if ((insn->opcode == 0xf6 || insn->opcode == 0xf7) && insn->reg < 2)
		return insn->opcode == 0xf6 ? 1 : operand;
	switch (letter) {
	case 'b':
	case 'B':
		return 1;
	case 'w':
		return 2;
	case 'e':
		return 3;
	case 'd':
		return 4;
	case 'z':
	case 'Z':
		return operand;
	case 'v':
		return insn->rex & REX_W ? 8 : operand;
	case 'o':
		return insn->short_address ? 4 : 8;
	default:
		return 0;
	}
}

static enum instruction_kind kind_of(const struct encoding *insn)
{
	switch (insn->opcode) {
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
	case 0x0f80 ... 0x0f8f:
		return INSN_BRANCH;
	case 0xe8:
		return INSN_CALL;
	case 0xe9:
	case 0xeb:
		return INSN_JUMP;
	case 0xc2:
	case 0xc3:
		return INSN_RETURN;
	case 0xcc:
	case 0xf4:
	case 0x0f0b:
	case 0x0fb9:
		return INSN_TRAP;
	case 0x90:
		return insn->rex & REX_B || insn->repeated ? INSN_PLAIN : INSN_NOP;
	case 0x0f1f:
		return INSN_NOP;
	case 0xc7:
		/* XBEGIN, which goes to its target if the transaction fails. */
		return insn->reg == 7 ? INSN_BRANCH : INSN_PLAIN;
	case 0xff:
		return insn->reg == 2 ? INSN_CALL :
		       insn->reg == 4 ? INSN_INDIRECT_JUMP :
					INSN_PLAIN;
	default:
		return INSN_PLAIN;
	}
}

/* POP, LEAVE, or an ADD to the stack pointer. */
static bool pops(const struct encoding *insn)
{
	return (insn->opcode & ~7U) == 0x58 || insn->opcode == 0xc9 ||
	       ((insn->opcode | 2) == 0x83 && insn->mod == 3 && !insn->reg &&
		insn->rm == STACK_POINTER && !(insn->rex & REX_B) && insn->immediate > 0);
}

/* Whether the operand of the ModRM byte is written: by a move, a sum or the like, INC or DEC. */
static bool writes_rm(const struct encoding *insn)
{
	switch (insn->opcode) {
	case 0x00 ... 0x31:
		return !(insn->opcode & 6);
	case 0x80 ... 0x83:
		return insn->reg != 7;
	case 0xfe:
	case 0xff:
		return insn->reg < 2;
	case 0x86 ... 0x89:
	case 0xc6:
	case 0xc7:
	case 0x0f11:
	case 0x0f29:
	case 0x0f7f:
	case 0x0fd6:
		return true;
	default:
		return false;
	}
}

/* Whether a vector instruction with an operand in memory may write that: a move, an extraction or a scatter. */
static bool is_vector_store(const struct encoding *insn)
{
	static const char *const opcodes[] = {
		[1] = "\x11\x13\x17\x29\x2b\x7e\x7f\x91\xae\xd6\xe7",
		[2] = "\x10\x11\x12\x13\x14\x15\x20\x21\x22\x23\x24\x25\x2e\x2f\x30\x31\x32\x33\x34\x35"
		      "\x4b\x63\x8a\x8b\x8e\xa0\xa1\xa2\xa3",
		[3] = "\x14\x15\x16\x17\x19\x1b\x1d\x39\x3b",
	};
	u32 map = insn->vector >> 8, opcode = insn->vector & 0xff;

	return map && map < ARRAY_SIZE(opcodes) && opcode && strchr(opcodes[map], (int)opcode);
}

/* A bit for each general register that a vector instruction may write. */
static u32 written_by_vector(const struct encoding *insn, u32 reg)
{
	u32 rm = insn->mod == 3 ? 1U << (insn->rm | (insn->rex & REX_B) << 3) : 0;

	switch (insn->vector) {
	/* Conversions to integers, masks, ANDN, BZHI, the shifts and RORX. */
	case 0x12c:
	case 0x12d:
	case 0x150:
	case 0x178:
	case 0x179:
	case 0x193:
	case 0x1c5:
	case 0x1d7:
	case 0x2f2:
	case 0x2f5:
	case 0x2f7:
	case 0x3f0:
		return reg;
	/* BLSR and its kin, and MULX. */
	case 0x2f3:
		return 1U << insn->third;
	case 0x2f6:
		return reg | 1U << insn->third;
	/* VMOVD and the extractions. */
	case 0x17e:
	case 0x314 ... 0x317:
		return rm;
	/* The comparisons of strings. */
	case 0x361:
	case 0x363:
		return BIT_CX;
	case 0x2e0 ... 0x2ef:
		return ANY_REGISTER;
	default:
		return insn->vector >> 8 > 3 ? ANY_REGISTER : 0;
	}
}

/* Likewise for any unfit instruction. Others than vectors have a LOCK or a segment, and so an address. */
static u32 written_by_unfit(const struct encoding *insn)
{
	u32 reg = 1U << (insn->reg | (insn->rex & REX_R) << 1);

	switch (insn->opcode) {
	case VECTOR:
		return written_by_vector(insn, reg);
	case 0x80 ... 0x85:
	case 0x88:
	case 0x89:
	case 0xc6:
	case 0xc7:
	case 0xfe:
	case 0x0f1f:
	case 0x0fab:
	case 0x0fb3:
	case 0x0fba:
		return 0;
	case 0xff:
		return insn->reg < 2 ? 0 : ANY_REGISTER;
	case 0x00 ... 0x3f:
		return !(insn->opcode & 6) ? 0 : (insn->opcode & 7) == 3 ? reg : ANY_REGISTER;
	case 0x0fb0:
	case 0x0fb1:
		return BIT_AX;
	case 0x63:
	case 0x87:
	case 0x8b:
	case 0x0fb6:
	case 0x0fb7:
	case 0x0fbe:
	case 0x0fbf:
	case 0x0fc1:
		return reg;
	default:
		return ANY_REGISTER;
	}
}

/* Those for ports and interrupts, which the kernel does not probe. */
static bool is_privileged(const struct encoding *insn)
{
	switch (insn->opcode) {
	case 0x6c ... 0x6f:
	case 0xcd:
	case 0xcf:
	case 0xe4 ... 0xe7:
	case 0xec ... 0xef:
	case 0xf1:
	case 0xfa:
	case 0xfb:
		return true;
	default:
		return false;
	}
}

static enum result_use read_or_lost(bool read, bool lost)
{
	return read ? RESULT_READ : lost ? RESULT_LOST : RESULT_UNTOUCHED;
}

/* The opcodes below 0x40 are eight sums and the like, each with a ModRM byte or on %rax. */
static enum result_use use_by_arithmetic(const struct encoding *insn)
{
	u32 operation = insn->opcode >> 3;
	/* SBB, SUB and XOR of a register with itself make a value that does not depend on it. */
	bool clears = insn->ax_in_reg && insn->ax_in_rm &&
		      (operation == 3 || operation == 5 || operation == 6);

	return read_or_lost(!clears && (insn->ax_in_reg || insn->ax_in_rm || insn->opcode & 4),
			    clears);
}

static enum result_use use_of_result(const struct encoding *insn)
{
	bool own = !(insn->rex & REX_B);

	if (insn->opcode == VECTOR)
		return read_or_lost(false, insn->ax_in_reg || insn->ax_in_rm);
	if (insn->ax_in_address && insn->opcode != 0x0f1f)
		return RESULT_READ;
	switch (insn->opcode) {
	case 0x00 ... 0x3f:
		return use_by_arithmetic(insn);
	/* Moves and conversions to the first operand, and those to the second. */
	case 0x63:
	case 0x69:
	case 0x6b:
	case 0x8a:
	case 0x8b:
	case 0x8d:
	case 0x0fb6 ... 0x0fb8:
	case 0x0fbc ... 0x0fbf:
		return read_or_lost(insn->ax_in_rm, insn->ax_in_reg);
	case 0x88:
	case 0x89:
		return read_or_lost(insn->ax_in_reg, insn->ax_in_rm);
	/* Tests, exchanges, conditional moves and products read both operands. */
	case 0x84 ... 0x87:
	case 0x0f40 ... 0x0f4f:
	case 0x0fa3:
	case 0x0faf:
	case 0x0fc1:
		return read_or_lost(insn->ax_in_reg || insn->ax_in_rm, false);
	/* These have one operand that may be a general register, and read it. */
	case 0x80 ... 0x83:
	case 0xc0:
	case 0xc1:
	case 0xd0 ... 0xd3:
	case 0xfe:
	case 0xff:
	case 0x0f2a:
	case 0x0f6e:
	case 0x0fba:
		return read_or_lost(insn->ax_in_rm, false);
	case 0xf6:
	case 0xf7:
		return read_or_lost(insn->ax_in_rm || insn->reg >= 4, false);
	case 0x98:
	case 0x99:
	case 0xa8:
	case 0xa9:
	case 0x0fb0:
	case 0x0fb1:
		return RESULT_READ;
	/* BSWAP, and then POP and MOV of an immediate, have their register in the opcode. */
	case 0x0fc8:
		return read_or_lost(own, false);
	case 0x58:
	case 0xb0:
	case 0xb8:
		return read_or_lost(false, own);
	/* The rest write a general register from a constant, the flags, a vector or the system. */
	case 0xc6:
	case 0xc7:
	case 0x0f3a:
	case 0x0f7e:
	case 0x0f90 ... 0x0f9f:
		return read_or_lost(false, insn->ax_in_rm);
	case 0x0f2c:
	case 0x0f2d:
	case 0x0f38:
	case 0x0f50:
	case 0x0fc5:
	case 0x0fd7:
		return read_or_lost(false, insn->ax_in_reg);
	case 0xa0:
	case 0xa1:
	case 0x0f01:
	case 0x0f31:
		return RESULT_LOST;
	default:
		return RESULT_UNTOUCHED;
	}
}

static void describe(struct instruction *out, const struct encoding *insn)
{
	u64 next = out->addr + out->size;

	out->kind = kind_of(insn);
	if (insn->opcode >> 4 == 0x7 || insn->opcode >> 4 == 0xf8)
		out->condition = insn->opcode;
	out->pops = pops(insn);
	out->stores = insn->mod != 3 && !insn->on_stack &&
		      (writes_rm(insn) || insn->locked || is_vector_store(insn));
	out->result = use_of_result(insn);
	out->indexed = insn->indexed;
	/* Kernels up to at least 6.12 take some vector opcodes for the jumps of the same number. */
	out->unfit = insn->opcode == VECTOR || insn->locked || insn->segment ||
		     out->kind == INSN_TRAP || is_privileged(insn);
	out->kept = out->unfit ? ~written_by_unfit(insn) : 0;
	if (out->kind == INSN_CALL && insn->opcode == 0xff)
		return;
	if (out->kind == INSN_CALL || goes_to_target(out))
		out->target = next + insn->immediate;
	else if (insn->relative)
		out->target = next + insn->displacement;
	else if (insn->absolute)
		out->target = insn->displacement;
	else if ((insn->opcode & ~7U) == 0xb8 || insn->opcode == 0xc7)
		out->target = insn->immediate;
}

bool decode_x86_64(struct instructions *list, const u8 *bytes, size_t size, u64 addr)
{
	struct cursor code = { .next = bytes, .left = size };
	/* How many instructions ago an offset was loaded with its sign, and then added. */
	u32 since_load = SWITCH_LENGTH, since_add = SWITCH_LENGTH;

	while (code.left) {
		struct instruction out = { .addr = addr + size - code.left };
		struct encoding insn = {};
		size_t before = code.left;
		char letter = take_opcode(&code, &insn);

		if (letter == 'm' || letter == 'B' || letter == 'Z')
			take_modrm(&code, &insn);
		insn.immediate = take_signed(&code, immediate_size(letter, &insn));
		if (letter == 'x' || code.overrun || before - code.left > MAX_LENGTH)
			return false;
		out.size = before - code.left;
		describe(&out, &insn);
		since_load = (insn.opcode == 0x63 && insn.indexed) || insn.opcode == 0x98 ?
				     0 :
				     since_load + 1;
		since_add++;
		if (since_load < SWITCH_LENGTH &&
		    (((insn.opcode | 2) == 0x03 && insn.mod == 3) || insn.opcode == 0x8d))
			since_add = 0;
		/* The prefix NOTRACK is a segment's, and compilers use it only for a switch. */
		out.switches = insn.segment || (insn.mod == 3 && since_add < SWITCH_LENGTH);
		if (out.kind > INSN_NOP)
			since_load = since_add = SWITCH_LENGTH;
		vec_push(list, out);
	}
	return true;
}

/* A conditional jump with a long distance is taken from its second byte on. */
u64 x86_64_target(const u8 *code, size_t size, u64 addr)
{
	struct cursor rest = { .next = code + 1, .left = size - 1 };
	u32 length = *code == 0xeb || *code >> 4 == 7			   ? 1 :
		     *code == X86_CALL || *code == 0xe9 || *code >> 4 == 8 ? 4 :
									     0;

	return length ? addr + 1 + length + take_signed(&rest, length) : 0;
}
