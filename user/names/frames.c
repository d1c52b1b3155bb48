// SPDX-License-Identifier: GPL-2.0
/*
 * libdw runs the CFI program, and gives each register's rule as a DWARF expression. Those are
 * worked out here, once for each address, down to "register + offset, perhaps loaded". That form
 * covers what compilers, PLTs, realigned stacks and signal frames need, and leaves the unwinder
 * nothing to interpret.
 */
#include "names/frames.h"

#include <dwarf.h>

#include "names/unpack.h"

#define CONSTANT 0xff
#define MAX_OPERANDS 8

/* From the stack pointer to the saved x0: a siginfo, a ucontext's head, and the fault address. */
#define ARM64_SIGFRAME_REGISTERS (128 + 176 + 8)

struct frames {
	Dwarf_CFI *eh_frame;
	/* For .debug_frame, which is opened only for an address that .eh_frame lacks. */
	Dwarf *dwarf;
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
	/* The result is the value itself, not where that is kept. */
	bool is_value;
};

void frames_load(struct object_state *state)
{
	state->frames = xcalloc(1, sizeof(*state->frames));
	state->frames->eh_frame = dwarf_getcfi_elf(state->binary->elf);
}

void frames_free(struct frames *frames)
{
	if (!frames)
		return;
	dwarf_cfi_end(frames->eh_frame);
	dwarf_end(frames->dwarf);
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

static bool apply(struct evaluation *run, const Dwarf_Op *op)
{
	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(run, CONSTANT, op->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push(run, CONSTANT, op->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(run, op->atom - DW_OP_breg0, op->number);
	case DW_OP_bregx:
		return push_register(run, op->number, op->number2);
	case DW_OP_regx:
		run->is_value = true;
		return push_register(run, op->number, 0);
	case DW_OP_call_frame_cfa:
		return push(run, FRAME_CFA, 0);
	case DW_OP_stack_value:
		run->is_value = true;
		return true;
	case DW_OP_plus_uconst:
		return push(run, CONSTANT, op->number) && apply_binary(run, DW_OP_plus);
	case DW_OP_deref:
		return run->depth && load(&run->stack[run->depth - 1]);
	default:
		return apply_binary(run, op->atom);
	}
}

static bool evaluate(struct evaluation run, const Dwarf_Op *ops, size_t count, struct value *value)
{
	for (size_t i = 0; i < count; i++)
		if (!apply(&run, &ops[i]))
			return false;
	if (!run.depth)
		return false;
	*value = run.stack[run.depth - 1];
	return value->base != CONSTANT && (run.is_value || load(value)) &&
	       (s64)value->offset == (s32)value->offset && (s64)value->addend == (s32)value->addend;
}

static void add_step(struct frame_rule *rule, u8 target, u8 base, bool loads, s32 offset)
{
	rule->steps[rule->nr_steps++] = (struct frame_step){ target, base, loads, offset };
}

/* Returns 1 if it added a step, 0 if the CFI has none, or -1 if that is beyond the form. */
static int add_register(struct frame_rule *rule, Dwarf_Frame *frame, const struct evaluation *start,
			int number, u8 target)
{
	Dwarf_Op space[3], *ops;
	struct value value;
	size_t count;

	if (dwarf_frame_register(frame, number, space, &ops, &count))
		return -1;
	/* No operations mean "undefined", and no array "the same": arm64's leaves return by x30. */
	if (!count && !ops && target == FRAME_RETURN && number < FRAME_REGISTERS &&
	    (u64)number != start->pc_register)
		value = (struct value){ .base = number };
	else if (!count)
		return 0;
	else if (!evaluate(*start, ops, count, &value) || value.addend)
		return -1;
	add_step(rule, target, value.base, value.load, (s32)value.offset);
	return 1;
}

static bool compile(Dwarf_Frame *frame, u16 machine, u64 addr, struct frame_rule *rule)
{
	int return_column = dwarf_frame_info(frame, NULL, NULL, &rule->signal), found;
	/* On x86 the return address has the number of the program counter. */
	struct evaluation start = { .pc_register =
					    machine == EM_AARCH64 ? U64_MAX : (u64)return_column,
				    .pc = addr,
				    .is_value = true };
	int registers = machine == EM_X86_64 ? 16 : machine == EM_386 ? 8 : FRAME_REGISTERS;
	struct value cfa;
	Dwarf_Op *ops;
	size_t count;

	if (return_column < 0 || dwarf_frame_cfa(frame, &ops, &count) ||
	    !evaluate(start, ops, count, &cfa) || cfa.base == FRAME_CFA)
		return false;
	rule->cfa = (struct frame_step){ FRAME_CFA, cfa.base, cfa.load, (s32)cfa.offset };
	rule->cfa_addend = (s32)cfa.addend;
	start.is_value = false;
	found = add_register(rule, frame, &start, return_column, FRAME_RETURN);
	for (int number = 0; found > 0 && number < registers; number++)
		add_register(rule, frame, &start, number, number);
	return found >= 0;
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
static Dwarf_CFI *debug_frame(struct object_state *state)
{
	struct frames *frames = state->frames;
	struct image *image = state->binary;

	if (!frames->tried_debug_frame) {
		frames->tried_debug_frame = true;
		if (!image_section(image, ".debug_frame")) {
			object_need(state, PART_DEBUG);
			image = state->debug;
		}
		if (image && image_section(image, ".debug_frame"))
			frames->dwarf = image_dwarf(image);
	}
	return dwarf_getcfi(frames->dwarf);
}

bool frames_find(struct object_state *state, u64 addr, struct frame_rule *rule)
{
	u16 machine = state->binary->machine;
	Dwarf_Frame *frame;
	bool found;

	*rule = (struct frame_rule){};
	if (machine == EM_AARCH64 && arm64_signal_rule(state->binary, addr, rule))
		return true;
	if (dwarf_cfi_addrframe(state->frames->eh_frame, addr, &frame) &&
	    dwarf_cfi_addrframe(debug_frame(state), addr, &frame))
		return false;
	found = compile(frame, machine, addr, rule);
	free(frame);
	return found;
}
