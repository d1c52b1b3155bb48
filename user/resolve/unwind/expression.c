// SPDX-License-Identifier: GPL-2.0
/* The DWARF expressions that call frame information may hold: section 2.5.1 of DWARF 5. */
#include <dwarf.h>

#include "decode/perf/cursor.h"
#include "resolve/unwind/walk.h"

#define MAX_OPERANDS 32
/* Branches can loop. */
#define MAX_OPERATIONS 1024

struct evaluation {
	const struct walk *walk;
	/* Its @overrun stands for any failure. */
	struct cursor code, whole;
	u64 stack[MAX_OPERANDS];
	size_t depth;
};

/* Values are as wide as an address, and are kept with their sign extended. */
static void push(struct evaluation *run, u64 value)
{
	if (run->depth == MAX_OPERANDS)
		run->code.overrun = true;
	else
		run->stack[run->depth++] = run->walk->machine->word == 4 ? (u64)(s32)value : value;
}

static u64 peek(struct evaluation *run, size_t below)
{
	run->code.overrun |= below >= run->depth;
	return below < run->depth ? run->stack[run->depth - 1 - below] : 0;
}

static u64 pop(struct evaluation *run)
{
	u64 value = peek(run, 0);

	run->depth -= !!run->depth;
	return value;
}

static u64 as_address(const struct evaluation *run, u64 value)
{
	return run->walk->machine->word == 4 ? (u32)value : value;
}

static u64 register_value(struct evaluation *run, u64 number)
{
	if (number == run->walk->machine->pc)
		return run->walk->registers[FRAME_RETURN];
	run->code.overrun |= number >= FRAME_REGISTERS;
	return run->walk->registers[number % FRAME_REGISTERS];
}

static u64 load(struct evaluation *run, u64 addr, unsigned int size)
{
	u64 value = 0;

	run->code.overrun |= !walk_load(run->walk, as_address(run, addr), &value);
	return size < 8 ? value & ((1ULL << 8 * size) - 1) : value;
}

/* False for an operation of another kind, here and below. */
static bool push_operand(struct evaluation *run, u8 op)
{
	struct cursor *code = &run->code;
	u64 value;

	if (op >= DW_OP_lit0 && op <= DW_OP_lit31)
		value = op - DW_OP_lit0;
	else if (op == DW_OP_const1u || op == DW_OP_const1s)
		value = op == DW_OP_const1s ? (u64)(int8_t)cursor_u8(code) : cursor_u8(code);
	else if (op == DW_OP_const2u || op == DW_OP_const2s)
		value = op == DW_OP_const2s ? (u64)(int16_t)cursor_u16(code) : cursor_u16(code);
	else if (op == DW_OP_const4u || op == DW_OP_const4s)
		value = op == DW_OP_const4s ? (u64)(s32)cursor_u32(code) : cursor_u32(code);
	else if (op == DW_OP_const8u || op == DW_OP_const8s)
		value = cursor_u64(code);
	else if (op == DW_OP_constu || op == DW_OP_consts)
		value = cursor_leb128(code, op == DW_OP_consts);
	else if (op >= DW_OP_reg0 && op <= DW_OP_breg31)
		value = register_value(run, (op - DW_OP_reg0) % 32);
	else if (op == DW_OP_regx || op == DW_OP_bregx)
		value = register_value(run, cursor_leb128(code, false));
	else if (op == DW_OP_dup || op == DW_OP_over || op == DW_OP_pick)
		value = peek(run, op == DW_OP_pick ? cursor_u8(code) : op == DW_OP_over);
	else
		return false;
	if ((op >= DW_OP_breg0 && op <= DW_OP_breg31) || op == DW_OP_bregx)
		value += cursor_leb128(code, true);
	push(run, value);
	return true;
}

static bool apply_unary(struct evaluation *run, u8 op)
{
	if (op == DW_OP_deref || op == DW_OP_deref_size)
		push(run, load(run, pop(run), op == DW_OP_deref ? 8 : cursor_u8(&run->code)));
	else if (op == DW_OP_plus_uconst)
		push(run, pop(run) + cursor_leb128(&run->code, false));
	else if (op == DW_OP_neg || (op == DW_OP_abs && (s64)peek(run, 0) < 0))
		push(run, -pop(run));
	else if (op == DW_OP_not)
		push(run, ~pop(run));
	else if (op == DW_OP_drop)
		pop(run);
	else
		return op == DW_OP_abs || op == DW_OP_nop;
	return true;
}

static bool branch(struct evaluation *run, u8 op)
{
	s64 distance;

	if (op != DW_OP_skip && op != DW_OP_bra)
		return false;
	distance = (int16_t)cursor_u16(&run->code);
	if ((op == DW_OP_skip || pop(run)) && !run->code.overrun) {
		distance += run->code.next - run->whole.next;
		run->code = run->whole;
		cursor_take(&run->code, distance);
	}
	return true;
}

/* Moves the top operand below the next one, or below the next two. */
static bool reorder(struct evaluation *run, u8 op)
{
	size_t below = op == DW_OP_swap ? 1 : 2;
	u64 top, *lowest;

	if ((op != DW_OP_swap && op != DW_OP_rot) || run->depth <= below)
		return false;
	lowest = &run->stack[run->depth - 1 - below];
	top = lowest[below];
	memmove(lowest + 1, lowest, below * sizeof(*lowest));
	*lowest = top;
	return true;
}

static u64 binary_result(struct evaluation *run, u8 op, u64 left, u64 right)
{
	switch (op) {
	case DW_OP_plus:
		return left + right;
	case DW_OP_minus:
		return left - right;
	case DW_OP_mul:
		return left * right;
	case DW_OP_div:
		if (right)
			return right == U64_MAX ? -left : (u64)((s64)left / (s64)right);
		break;
	case DW_OP_mod:
		if (right)
			return as_address(run, left) % as_address(run, right);
		break;
	case DW_OP_and:
		return left & right;
	case DW_OP_or:
		return left | right;
	case DW_OP_xor:
		return left ^ right;
	case DW_OP_shl:
		return right < 64 ? left << right : 0;
	case DW_OP_shr:
		return right < 64 ? as_address(run, left) >> right : 0;
	case DW_OP_shra:
		return (s64)left >> min(right, 63U);
	case DW_OP_eq:
	case DW_OP_ne:
		return (left == right) == (op == DW_OP_eq);
	case DW_OP_lt:
	case DW_OP_ge:
		return ((s64)left < (s64)right) == (op == DW_OP_lt);
	case DW_OP_gt:
	case DW_OP_le:
		return ((s64)left > (s64)right) == (op == DW_OP_gt);
	}
	run->code.overrun = true;
	return 0;
}

bool walk_evaluate(const struct walk *walk, const u8 *code, bool has_cfa, u64 *value)
{
	struct evaluation run = { .walk = walk,
				  .whole = { code + 1, code[0], walk->swapped, false } };

	run.code = run.whole;
	if (has_cfa)
		push(&run, walk->registers[FRAME_CFA]);
	for (int count = 0; run.code.left && !run.code.overrun && count < MAX_OPERATIONS; count++) {
		u8 op = cursor_u8(&run.code);

		if (!push_operand(&run, op) && !apply_unary(&run, op) && !branch(&run, op) &&
		    !reorder(&run, op)) {
			u64 right = pop(&run), left = pop(&run);

			push(&run, binary_result(&run, op, left, right));
		}
	}
	*value = as_address(&run, peek(&run, 0));
	return !run.code.overrun && !run.code.left;
}
