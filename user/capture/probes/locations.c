// SPDX-License-Identifier: GPL-2.0
/* From DWARF's location expressions to places in tracefs's syntax. */
#include "capture/probes/locations.h"

#include <dwarf.h>

#include "capture/probes/abi.h"

const struct frame_step cfa_at_entry = { .base = DWARF_STACK_POINTER, .offset = RETURN_POPS };

/* By its number in DWARF; NULL unless it is a general register. */
static const char *register_name(u64 number, struct strings *texts)
{
#ifdef __aarch64__
	return number < 31 ? strings_addf(texts, "%%x%llu", number) : number == 31 ? "%sp" : NULL;
#else
	static const char *const names[] = {
		"%ax", "%dx", "%cx", "%bx", "%si", "%di", "%bp", "%sp"
	};

	if (number < ARRAY_SIZE(names))
		return names[number];
	return number < 16 ? strings_addf(texts, "%%r%llu", number) : NULL;
#endif
}

static const char *in_memory(u64 base, s64 offset, struct strings *texts)
{
	const char *name = register_name(base, texts);

	return name ? strings_addf(texts, "%+lld(%s)", offset, name) : NULL;
}

/* A probe can fetch a register, a constant or memory, and can compute nothing. */
static const char *expression_place(const Dwarf_Op *ops, size_t count,
				    const struct call_start *start, struct strings *texts)
{
	bool computed = count == 2 && ops[1].atom == DW_OP_stack_value;
	u8 atom = count ? ops->atom : DW_OP_nop;

	if (count != 1 && !computed)
		return NULL;
	if (atom >= DW_OP_reg0 && atom <= DW_OP_reg31)
		return register_name(atom - DW_OP_reg0, texts);
	if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31 && computed)
		return ops->number ? NULL : register_name(atom - DW_OP_breg0, texts);
	if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
		return in_memory(atom - DW_OP_breg0, (s64)ops->number, texts);
	if ((atom == DW_OP_fbreg || atom == DW_OP_call_frame_cfa) && !computed && start->cfa)
		return in_memory(start->cfa->base,
				 start->cfa->offset + (atom == DW_OP_fbreg ? (s64)ops->number : 0),
				 texts);
	if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31 && computed)
		return strings_addf(texts, "\\%d", atom - DW_OP_lit0);
	if (atom >= DW_OP_const1u && atom <= DW_OP_consts && computed)
		return strings_addf(texts, "\\%lld", (s64)ops->number);
	return NULL;
}

static const char *constant_place(Dwarf_Attribute *attribute, struct strings *texts)
{
	Dwarf_Word value;

	return dwarf_formudata(attribute, &value) ? NULL :
						    strings_addf(texts, "\\%lld", (s64)value);
}

static bool is_inlined(const struct call_start *start)
{
	return dwarf_tag(start->die) == DW_TAG_inlined_subroutine;
}

static bool is_in_memory(const Dwarf_Op *ops, size_t count)
{
	return count && (ops->atom == DW_OP_fbreg || (count == 1 && ops->atom >= DW_OP_breg0));
}

/*
 * Whether a parameter's place in memory may not be filled yet. gcc names the place of an inlined call's
 * parameter before the store. A function's arguments on the stack lie above its frame.
 */
static bool may_be_stored_later(const Dwarf_Op *op, const struct call_start *start, bool settled)
{
	if (is_inlined(start))
		return !settled || is_from_gcc(start->die);
	return !settled && (op->atom != DW_OP_fbreg || (s64)op->number < 0 ||
			    start->convention != CONVENTION_C);
}

static const char *part_place(const Dwarf_Op *ops, size_t count, const struct call_start *start,
			      struct description *said, struct strings *texts)
{
	const char *place;

	if (is_in_memory(ops, count) && may_be_stored_later(ops, start, said->settled))
		return NULL;
	place = expression_place(ops, count, start, texts);
	said->computed |= !place && count && ops->atom >= DW_OP_breg0 && ops->atom <= DW_OP_breg31;
	return place;
}

/* Go may leave the padding out of an expression, so that only whole words are known to follow on. */
static void take_parts(struct value *value, const Dwarf_Op *ops, size_t count,
		       const struct call_start *start, struct description *said,
		       struct strings *texts)
{
	struct part *part = value->parts;
	size_t first = 0;
	u64 offset = 0, total = 0;

	for (size_t i = 0; i < count; i++)
		total += ops[i].atom == DW_OP_piece ? ops[i].number : 0;
	for (size_t i = 0; i < count && part < value->parts + MAX_PARTS; i++) {
		if (ops[i].atom != DW_OP_piece)
			continue;
		*part = (struct part){ offset, ops[i].number,
				       part_place(ops + first, i - first, start, said, texts) };
		if (total != value->type.layout.size && ops[i].number != sizeof(u64) &&
		    language_of(start->die) == LANGUAGE_GO)
			return;
		part += !!part->place;
		offset += ops[i].number;
		first = i + 1;
	}
	if (!first)
		*part = (struct part){ 0, value->type.layout.size ?: U32_MAX,
				       part_place(ops, count, start, said, texts) };
}

/* LLVM may give an inlined call the 0 that a variable of the caller began with, and no longer has. */
static void drop_doubtful_zeros(struct value *value, const struct call_start *start)
{
	if (!is_inlined(start) || !is_from_llvm(start->die))
		return;
	for (struct part *part = value->parts; part < value->parts + MAX_PARTS; part++) {
		if (!strcmp(part->place ?: "", "\\0"))
			part->place = NULL;
	}
}

static struct description describe(struct value *value, Dwarf_Die *parameter,
				   const struct call_start *start, struct strings *texts)
{
	struct description said = { .settled = true,
				    .first = is_inlined(start) ? start->view.at_first_statement :
								 !is_from_llvm(start->die) };
	Dwarf_Addr base, from, to;
	Dwarf_Attribute attribute;
	size_t count;
	Dwarf_Op *ops;

	if (dwarf_attr_integrate(parameter, DW_AT_const_value, &attribute)) {
		*value->parts = (struct part){ 0, sizeof(u64), constant_place(&attribute, texts) };
		return said;
	}
	if (!dwarf_attr(parameter, DW_AT_location, &attribute))
		return said;
	said.settled = dwarf_whatform(&attribute) != DW_FORM_exprloc &&
		       dwarf_whatform(&attribute) != DW_FORM_block1;
	if (location_at_view(parameter, start->addr, start->view, &ops, &count)) {
		said.first = true;
		take_parts(value, ops, count, start, &said, texts);
		return said;
	}
	/* gcc gives an empty range to a value that changes before the next instruction. */
	for (ptrdiff_t at = 0;
	     (at = dwarf_getlocations(&attribute, at, &base, &from, &to, &ops, &count)) > 0;) {
		if (from != start->addr && (start->addr < from || start->addr >= to))
			continue;
		take_parts(value, ops, count, start, &said, texts);
		return said;
	}
	return (struct description){};
}

struct description parameter_locate(struct value *value, Dwarf_Die *parameter,
				    const struct call_start *start, struct strings *texts)
{
	struct description said = describe(value, parameter, start, texts);

	drop_doubtful_zeros(value, start);
	return said;
}

static bool location_at(Dwarf_Die *parameter, u64 addr, Dwarf_Op **ops, size_t *count)
{
	Dwarf_Attribute attribute;

	if (!dwarf_attr(parameter, DW_AT_location, &attribute))
		return false;
	/* Go puts DWARF 3's form in units of version 4, where libdw refuses it. A short one reads alike. */
	if (attribute.form == DW_FORM_block1 && *attribute.valp < 0x80)
		attribute.form = DW_FORM_exprloc;
	return dwarf_getlocation_addr(&attribute, addr, ops, count, 1) == 1;
}

bool parameter_is_indirect(Dwarf_Die *parameter, u64 addr, struct strings *texts)
{
	size_t count;
	Dwarf_Op *ops;

	if (!location_at(parameter, addr, &ops, &count))
		return false;
	if (count == 2)
		return ops[0].atom == DW_OP_fbreg && ops[1].atom == DW_OP_deref;
	return count == 1 && ops->atom >= DW_OP_breg0 && ops->atom <= DW_OP_breg31 &&
	       !ops->number &&
	       is_argument_register(register_name(ops->atom - DW_OP_breg0, texts) ?: "");
}

void parameter_locate_on_go_stack(struct value *value, Dwarf_Die *parameter,
				  const struct call_start *start, struct strings *texts)
{
	struct call_start entry = { .die = start->die, .cfa = &cfa_at_entry };
	Dwarf_Attribute attribute;
	size_t count;
	Dwarf_Op *ops;

	if (!location_at(parameter, start->addr, &ops, &count))
		return;
	dwarf_attr(parameter, DW_AT_location, &attribute);
	/* Where one word of a value is used, a list has that word's place for the whole. */
	if (count > 1 || type_is_scalar(&value->type) || attribute.form == DW_FORM_block1 ||
	    attribute.form == DW_FORM_exprloc)
		take_parts(value, ops, count, &entry, &(struct description){ .settled = true },
			   texts);
}

bool parameter_is_in_frame(Dwarf_Die *parameter)
{
	Dwarf_Addr base, from, to;
	Dwarf_Attribute attribute;
	bool found = false;
	Dwarf_Op *ops;
	size_t count;

	for (ptrdiff_t at = 0;
	     dwarf_attr(parameter, DW_AT_location, &attribute) &&
	     (at = dwarf_getlocations(&attribute, at, &base, &from, &to, &ops, &count)) > 0;) {
		found = count && (ops->atom < DW_OP_lit0 || ops->atom > DW_OP_reg31) &&
			ops->atom != DW_OP_piece && ops[count - 1].atom != DW_OP_stack_value;
		if (!found)
			break;
	}
	return found;
}
