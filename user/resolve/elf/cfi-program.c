// SPDX-License-Identifier: GPL-2.0
/* Running call frame instructions (DWARF 5, 6.4.2), in memory that no input can enlarge. */
#include <dwarf.h>

#include "resolve/elf/cfi.h"

/* Compilers remember one row at a time. */
#define MAX_REMEMBERED 4
/* Three instructions have their first operand in their own low bits. */
#define OPERAND_BITS 0x3f

struct cfi_machine {
	const struct cfi_entry *entry;
	struct cursor code;
	u64 location;
	struct cfi_row *row;
	/* As the common part left it. */
	struct cfi_row initial;
	size_t depth;
	struct cfi_row remembered[MAX_REMEMBERED];
};

static u64 operand(struct cfi_machine *machine)
{
	return cursor_leb128(&machine->code, false);
}

static u64 scaled(struct cfi_machine *machine, bool is_signed)
{
	return cursor_leb128(&machine->code, is_signed) * machine->entry->data_factor;
}

static struct cfi_value from_cfa(bool load, u64 offset)
{
	return (struct cfi_value){
		.kind = CFI_SUM, .load = load, .base = FRAME_CFA, .offset = offset
	};
}

static struct cfi_value expression(struct cfi_machine *machine, bool load)
{
	return (struct cfi_value){ .kind = CFI_EXPRESSION,
				   .load = load,
				   .expression = cursor_part(&machine->code, operand(machine)) };
}

/* So that no register's number is taken for FRAME_CFA. */
static u64 base_register(struct cfi_machine *machine)
{
	u64 number = operand(machine);

	return number < FRAME_REGISTERS ? number : U64_MAX;
}

/* What an instruction says of register @number, given the operands that follow that. */
static struct cfi_value register_value(struct cfi_machine *machine, u8 opcode, u64 number)
{
	switch (opcode) {
	case DW_CFA_offset:
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		return from_cfa(true, scaled(machine, opcode == DW_CFA_offset_extended_sf));
	case DW_CFA_GNU_negative_offset_extended:
		return from_cfa(true, -scaled(machine, false));
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		return from_cfa(false, scaled(machine, opcode == DW_CFA_val_offset_sf));
	case DW_CFA_register:
		return (struct cfi_value){ .kind = CFI_SUM, .base = base_register(machine) };
	case DW_CFA_expression:
	case DW_CFA_val_expression:
		return expression(machine, opcode == DW_CFA_expression);
	case DW_CFA_restore:
	case DW_CFA_restore_extended:
		return machine->initial.registers[number % FRAME_REGISTERS];
	case DW_CFA_undefined:
		return (struct cfi_value){ .kind = CFI_UNDEFINED };
	default:
		machine->code.overrun |= opcode != DW_CFA_same_value;
		return (struct cfi_value){};
	}
}

static void set_register(struct cfi_machine *machine, u8 opcode, u64 number)
{
	struct cfi_value value = register_value(machine, opcode, number);

	if (number < FRAME_REGISTERS)
		machine->row->registers[number] = value;
}

/* False for an instruction of another kind, here and below. */
static bool set_cfa(struct cfi_machine *machine, u8 opcode)
{
	struct cfi_value *cfa = &machine->row->cfa;

	switch (opcode) {
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_sf:
		*cfa = (struct cfi_value){ .kind = CFI_SUM, .base = base_register(machine) };
		cfa->offset = opcode == DW_CFA_def_cfa ? operand(machine) : scaled(machine, true);
		return true;
	case DW_CFA_def_cfa_register:
		cfa->kind = CFI_SUM;
		cfa->base = base_register(machine);
		return true;
	case DW_CFA_def_cfa_offset:
		cfa->offset = operand(machine);
		return true;
	case DW_CFA_def_cfa_offset_sf:
		cfa->offset = scaled(machine, true);
		return true;
	case DW_CFA_def_cfa_expression:
		/*
		 * The offset stays, since OpenSSL's assembly goes back to it by naming a register.
		 */
		cfa->kind = CFI_EXPRESSION;
		cfa->expression = expression(machine, false).expression;
		return true;
	}
	return false;
}

static bool keep_state(struct cfi_machine *machine, u8 opcode)
{
	if (opcode == DW_CFA_remember_state && machine->depth < MAX_REMEMBERED)
		machine->remembered[machine->depth++] = *machine->row;
	else if (opcode == DW_CFA_restore_state && machine->depth)
		*machine->row = machine->remembered[--machine->depth];
	else if (opcode == DW_CFA_GNU_args_size)
		operand(machine);
	else /* The unwinder takes the signature off every return address. */
		return opcode == DW_CFA_nop || opcode == DW_CFA_AARCH64_negate_ra_state;
	return true;
}

static void step(struct cfi_machine *machine)
{
	u64 factor = machine->entry->code_factor;
	struct cursor *code = &machine->code;
	u8 opcode = cursor_u8(code);

	if ((opcode & ~OPERAND_BITS) == DW_CFA_advance_loc)
		machine->location += (opcode & OPERAND_BITS) * factor;
	else if (opcode & ~OPERAND_BITS)
		set_register(machine, opcode & ~OPERAND_BITS, opcode & OPERAND_BITS);
	else if (opcode == DW_CFA_advance_loc1)
		machine->location += cursor_u8(code) * factor;
	else if (opcode == DW_CFA_advance_loc2)
		machine->location += cursor_u16(code) * factor;
	else if (opcode == DW_CFA_advance_loc4)
		machine->location += cursor_u32(code) * factor;
	else if (opcode == DW_CFA_set_loc)
		machine->location = cfi_address(machine->entry, code);
	else if (!set_cfa(machine, opcode) && !keep_state(machine, opcode))
		set_register(machine, opcode, operand(machine));
}

static bool run(struct cfi_machine *machine, struct cursor code, u64 addr)
{
	machine->code = code;
	while (machine->code.left && !machine->code.overrun && machine->location <= addr)
		step(machine);
	return !machine->code.overrun;
}

bool cfi_run(const struct cfi_entry *entry, u64 addr, struct cfi_row *row)
{
	struct cfi_machine machine;

	/* The remembered rows are large, and need no clearing. */
	memset(&machine, 0, offsetof(struct cfi_machine, remembered));
	machine.entry = entry;
	machine.location = entry->start;
	machine.row = row;
	*row = machine.initial;
	if (!run(&machine, entry->common, addr))
		return false;
	machine.initial = *row;
	return run(&machine, entry->program, addr);
}
