// SPDX-License-Identifier: GPL-2.0
/* A row of call frame information, as the few steps that an unwinder keeps for an address. */
#include "resolve/elf/cfi-rules.h"

/* From the stack pointer to the saved x0: a siginfo, a ucontext's head, and the fault address. */
#define ARM64_SIGFRAME_REGISTERS (128 + 176 + 8)

/* False if @value is not one to compute, or is out of range. */
static bool make_step(struct frame_rule *rule, const struct cfi_value *value, u8 target,
		      struct frame_step *step)
{
	size_t size = value->expression.left;

	if (value->kind == CFI_SUM) {
		*step = (struct frame_step){ target, value->base, value->load, (s32)value->offset };
		return value->base <= FRAME_CFA && step->offset == (s64)value->offset;
	}
	if (value->kind != CFI_EXPRESSION || !size || rule->code_size + size >= FRAME_CODE_SIZE)
		return false;
	*step = (struct frame_step){ target, FRAME_EXPRESSION, value->load, rule->code_size };
	rule->code[rule->code_size++] = size;
	memcpy(rule->code + rule->code_size, value->expression.next, size);
	rule->code_size += size;
	return true;
}

static bool add_register(struct frame_rule *rule, const struct cfi_value *value, u8 target)
{
	bool made = make_step(rule, value, target, &rule->steps[rule->nr_steps]);

	rule->nr_steps += made;
	return made;
}

bool cfi_rule(const struct cfi_table *table, u64 addr, struct frame_rule *rule)
{
	const struct cfi_value *returned;
	struct cfi_entry entry;
	struct cfi_row row;
	u8 registers;

	if (!cfi_find(table, addr, &entry) || entry.return_column >= FRAME_REGISTERS ||
	    !cfi_run(&entry, addr, &row))
		return false;
	*rule = (struct frame_rule){ .signal = entry.signal };
	if (!make_step(rule, &row.cfa, FRAME_CFA, &rule->cfa))
		return false;
	registers = table->machine == EM_X86_64 ? 16 :
		    table->machine == EM_386	? 8 :
						  FRAME_REGISTERS;
	returned = &row.registers[entry.return_column];
	/* arm64's leaves return by x30, and the outermost frame not at all. */
	if (returned->kind == CFI_UNCHANGED && entry.return_column < registers)
		rule_add_step(rule, FRAME_RETURN, entry.return_column, false, 0);
	else if (returned->kind == CFI_UNCHANGED || returned->kind == CFI_UNDEFINED)
		return true;
	else if (!add_register(rule, returned, FRAME_RETURN))
		return false;
	for (u8 number = 0; number < registers; number++)
		add_register(rule, &row.registers[number], number);
	return true;
}

/* "mov x8, #__NR_rt_sigreturn; svc #0". */
bool arm64_signal_rule(const struct image *image, u64 addr, struct frame_rule *rule)
{
	static const u8 sigreturn[] = { 0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4 };
	const int sp = FRAME_REGISTERS - 1;

	/* A handler's return is looked up just before it, and a sample may be on either half. */
	for (int skip = -4; image->machine == EM_AARCH64 && skip <= 4; skip += 4) {
		const u8 *code = image_bytes(image, (addr & ~3ULL) + skip, sizeof(sigreturn));

		if (!code || memcmp(code, sigreturn, sizeof(sigreturn)) != 0)
			continue;
		*rule = (struct frame_rule){ .signal = true };
		rule->cfa = (struct frame_step){ FRAME_CFA, sp, true,
						 ARM64_SIGFRAME_REGISTERS + 8 * sp };
		rule_add_step(rule, FRAME_RETURN, sp, true,
			      ARM64_SIGFRAME_REGISTERS + 8 * (sp + 1));
		for (int number = 0; number < sp; number++)
			rule_add_step(rule, number, sp, true,
				      ARM64_SIGFRAME_REGISTERS + 8 * number);
		return true;
	}
	return false;
}
