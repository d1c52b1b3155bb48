// SPDX-License-Identifier: GPL-2.0
/*
 * Each register's rule, which may be a DWARF expression, is worked out once for each address, down
 * to "register + offset, perhaps loaded". That form covers what compilers, PLTs, realigned stacks
 * and signal frames need, and leaves the unwinder nothing to interpret.
 */
#include "resolve/unwind/cfi-rules.h"

#include <dwarf.h>

#include "resolve/unwind/cfi.h"
#include "resolve/elf/unpack.h"

#define CONSTANT 0xff
#define MAX_OPERANDS 8

/* From the stack pointer to the saved x0: a siginfo, a ucontext's head, and the fault address. */
#define ARM64_SIGFRAME_REGISTERS (128 + 176 + 8)

struct frame_tables {
	/* .debug_frame is opened only for an address that .eh_frame lacks. */
	struct cfi_table eh_frame, debug_frame;
	bool tried_debug_frame;
};

/* @base + @offset, or with @load the word there plus @addend. */
struct value {
	u8 base;
	bool load;
	u64 offset, addend;
};

struct evaluation {
	struct value stack[MAX_OPERANDS];
	size_t depth;
	/* The register that holds @pc, where expressions may name it. */
	u64 pc_register, pc;
};

void frames_load(struct object_state *state)
{
	state->frames = xcalloc(1, sizeof(*state->frames));
	cfi_open_eh_frame(&state->frames->eh_frame, state->binary);
}

void frames_free(struct frame_tables *frames)
{
	if (!frames)
		return;
	cfi_close(&frames->eh_frame);
	cfi_close(&frames->debug_frame);
	free(frames);
}

static bool push(struct evaluation *run, u64 base, u64 offset)
{
	if (run->depth == MAX_OPERANDS)
		return false;
	run->stack[run->depth++] = (struct value){ .base = base, .offset = offset };
	return true;
}

static bool push_register(struct evaluation *run, u64 number, u64 offset)
{
	if (number == run->pc_register)
		return push(run, CONSTANT, run->pc + offset);
	return number < FRAME_REGISTERS && push(run, number, offset);
}

static bool load(struct value *value)
{
	if (value->load || value->base == CONSTANT)
		return false;
	value->load = true;
	return true;
}

static void add(struct value *value, u64 amount)
{
	*(value->load ? &value->addend : &value->offset) += amount;
}

static bool apply_binary(struct evaluation *run, u8 atom)
{
	struct value *left;
	u64 right;

	if (run->depth < 2 || run->stack[run->depth - 1].base != CONSTANT)
		return false;
	right = run->stack[--run->depth].offset;
	left = &run->stack[run->depth - 1];
	if (atom == DW_OP_plus || atom == DW_OP_minus) {
		add(left, atom == DW_OP_plus ? right : -right);
		return true;
	}
	if (atom == DW_OP_and)
		left->offset &= right;
	else if (atom == DW_OP_shl)
		left->offset = right < 64 ? left->offset << right : 0;
	else if (atom == DW_OP_ge)
		left->offset = (s64)left->offset >= (s64)right;
	else
		return false;
	return left->base == CONSTANT;
}

static bool apply(struct evaluation *run, struct cursor *code)
{
	u8 atom = cursor_u8(code);
	u64 number;

	switch (atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(run, CONSTANT, atom - DW_OP_lit0);
	case DW_OP_const1u:
		return push(run, CONSTANT, cursor_u8(code));
	case DW_OP_const1s:
		return push(run, CONSTANT, (u64)(int8_t)cursor_u8(code));
	case DW_OP_const2u:
		return push(run, CONSTANT, cursor_u16(code));
	case DW_OP_const2s:
		return push(run, CONSTANT, (int16_t)cursor_u16(code));
	case DW_OP_const4u:
		return push(run, CONSTANT, cursor_u32(code));
	case DW_OP_const4s:
		return push(run, CONSTANT, (s32)cursor_u32(code));
	case DW_OP_constu:
	case DW_OP_consts:
		return push(run, CONSTANT, cursor_leb128(code, atom == DW_OP_consts));
	case DW_OP_breg0 ... DW_OP_breg31:
	case DW_OP_bregx:
		number = atom == DW_OP_bregx ? cursor_leb128(code, false) : (u64)atom - DW_OP_breg0;
		return push_register(run, number, cursor_leb128(code, true));
	case DW_OP_plus_uconst:
		return push(run, CONSTANT, cursor_leb128(code, false)) &&
		       apply_binary(run, DW_OP_plus);
	case DW_OP_deref:
		return run->depth && load(&run->stack[run->depth - 1]);
	default:
		return apply_binary(run, atom);
	}
}

/* False if @rule is beyond the form. @run has what an expression finds on its stack. */
static bool evaluate(struct evaluation run, const struct cfi_value *rule, struct value *value)
{
	struct cursor code = rule->expression;
	bool sound = rule->kind == CFI_EXPRESSION;

	while (sound && code.left)
		sound = apply(&run, &code) && !code.overrun;
	if (rule->kind == CFI_SUM)
		sound = rule->base == FRAME_CFA ? push(&run, FRAME_CFA, rule->offset) :
						  push_register(&run, rule->base, rule->offset);
	if (!sound || !run.depth)
		return false;
	*value = run.stack[run.depth - 1];
	return value->base != CONSTANT && (!rule->load || load(value)) &&
	       (s64)value->offset == (s32)value->offset && (s64)value->addend == (s32)value->addend;
}

static void add_step(struct frame_rule *rule, u8 target, u8 base, bool loads, s32 offset)
{
	rule->steps[rule->nr_steps++] = (struct frame_step){ target, base, loads, offset };
}

static bool add_register(struct frame_rule *rule, const struct evaluation *start,
			 const struct cfi_value *saved, u8 target)
{
	struct value value;

	if (!evaluate(*start, saved, &value) || value.addend)
		return false;
	add_step(rule, target, value.base, value.load, (s32)value.offset);
	return true;
}

static bool compile(const struct cfi_entry *entry, u16 machine, u64 addr, struct frame_rule *rule)
{
	u8 registers = machine == EM_X86_64 ? 16 : machine == EM_386 ? 8 : FRAME_REGISTERS;
	u64 column = entry->return_column;
	/* On x86 the return address has the number of the program counter. */
	struct evaluation start = { .pc_register = column < registers ? FRAME_CFA : column,
				    .pc = addr };
	struct cfi_value *returned;
	struct cfi_row row;
	struct value cfa;

	if (column >= FRAME_REGISTERS || !cfi_run(entry, addr, &row) ||
	    !evaluate(start, &row.cfa, &cfa))
		return false;
	rule->cfa = (struct frame_step){ FRAME_CFA, cfa.base, cfa.load, (s32)cfa.offset };
	rule->cfa_addend = (s32)cfa.addend;
	rule->signal = entry->signal;

	push(&start, FRAME_CFA, 0);
	returned = &row.registers[column];
	/* arm64's leaves return by x30, and the outermost frame not at all. */
	if (returned->kind == CFI_UNCHANGED && column < registers)
		add_step(rule, FRAME_RETURN, column, false, 0);
	else if (returned->kind == CFI_UNCHANGED || returned->kind == CFI_UNDEFINED)
		return true;
	else if (!add_register(rule, &start, returned, FRAME_RETURN))
		return false;
	for (u8 number = 0; number < registers; number++)
		add_register(rule, &start, &row.registers[number], number);
	return true;
}

/* "mov x8, #__NR_rt_sigreturn; svc #0", which arm64's vdso leaves with no CFI of use. */
static bool arm64_signal_rule(const struct image *image, u64 addr, struct frame_rule *rule)
{
	static const u8 sigreturn[] = { 0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4 };
	const int sp = FRAME_REGISTERS - 1;

	/* A handler's return is looked up just before it, and a sample may be on either half. */
	for (int skip = -4; skip <= 4; skip += 4) {
		const u8 *code = image_bytes(image, (addr & ~3ULL) + skip, sizeof(sigreturn));

		if (!code || memcmp(code, sigreturn, sizeof(sigreturn)) != 0)
			continue;
		rule->signal = true;
		rule->cfa = (struct frame_step){ FRAME_CFA, sp, true,
						 ARM64_SIGFRAME_REGISTERS + 8 * sp };
		add_step(rule, FRAME_RETURN, sp, true, ARM64_SIGFRAME_REGISTERS + 8 * (sp + 1));
		for (int number = 0; number < sp; number++)
			add_step(rule, number, sp, true, ARM64_SIGFRAME_REGISTERS + 8 * number);
		return true;
	}
	return false;
}

/* Go, and C built with -fno-asynchronous-unwind-tables, keep their rules with the debug data. */
static const struct cfi_table *debug_frame(struct object_state *state)
{
	struct frame_tables *frames = state->frames;
	struct image *image = state->binary;

	if (!frames->tried_debug_frame) {
		frames->tried_debug_frame = true;
		if (!image_section(image, ".debug_frame")) {
			object_need(state, PART_DEBUG);
			image = state->debug;
		}
		if (image) {
			image_unpack(image, ".debug_frame");
			cfi_open_debug_frame(&frames->debug_frame, image);
		}
	}
	return &frames->debug_frame;
}

bool frames_find(struct object_state *state, u64 addr, struct frame_rule *rule)
{
	u16 machine = state->binary->machine;
	struct cfi_entry entry;

	*rule = (struct frame_rule){};
	if (machine == EM_AARCH64 && arm64_signal_rule(state->binary, addr, rule))
		return true;
	return (cfi_find(&state->frames->eh_frame, addr, &entry) ||
		cfi_find(debug_frame(state), addr, &entry)) &&
	       compile(&entry, machine, addr, rule);
}
