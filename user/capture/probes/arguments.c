// SPDX-License-Identifier: GPL-2.0
/* Finding each argument's place at the start of a call. An argument is right, or it is absent. */
#include "capture/probes/arguments.h"

#include <dwarf.h>

#include "decode/trace/probe-fields.h"

static const char *const numbered[NR_ARGUMENTS] = {
	"arg1", "arg2", "arg3", "arg4", "arg5", "arg6"
};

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
	if (atom == DW_OP_fbreg && !computed && start->cfa)
		return in_memory(start->cfa->base, start->cfa->offset + (s64)ops->number, texts);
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
	if (dwarf_tag(start->die) == DW_TAG_inlined_subroutine)
		return !settled || is_from_gcc(start->die);
	return !settled && (op->atom != DW_OP_fbreg || (s64)op->number < 0 ||
			    start->convention != CONVENTION_C);
}

static const char *part_place(const Dwarf_Op *ops, size_t count, const struct call_start *start,
			      bool *settled, struct strings *texts)
{
	const char *place;

	if (is_in_memory(ops, count) && may_be_stored_later(ops, start, *settled))
		return NULL;
	place = expression_place(ops, count, start, texts);
	/* A value that is computed from its register, as a bool may be, has been passed. */
	*settled &= place || !count || ops->atom < DW_OP_breg0 || ops->atom > DW_OP_breg31;
	return place;
}

/* Go may leave the padding out of an expression, so that only whole words are known to follow on. */
static void take_parts(struct value *value, const Dwarf_Op *ops, size_t count,
		       const struct call_start *start, bool *settled, struct strings *texts)
{
	struct part *part = value->parts;
	size_t first = 0;
	u32 offset = 0;

	for (size_t i = 0; i < count && part < value->parts + MAX_PARTS; i++) {
		if (ops[i].atom != DW_OP_piece)
			continue;
		*part = (struct part){ offset, ops[i].number,
				       part_place(ops + first, i - first, start, settled, texts) };
		if (ops[i].number != sizeof(u64) && language_of(start->die) == LANGUAGE_GO)
			return;
		part += !!part->place;
		offset += ops[i].number;
		first = i + 1;
	}
	if (!first)
		*part = (struct part){ 0, value->type.layout.size ?: U32_MAX,
				       part_place(ops, count, start, settled, texts) };
}

/*
 * Fills in the parts of @value. Returns whether the debug information speaks of this very address. A
 * single location for the whole function may only hold once the prologue has run.
 */
static bool describe(struct value *value, Dwarf_Die *parameter, const struct call_start *start,
		     struct strings *texts)
{
	Dwarf_Addr base, from, to;
	Dwarf_Attribute attribute;
	size_t count;
	Dwarf_Op *ops;
	bool settled;

	if (dwarf_attr_integrate(parameter, DW_AT_const_value, &attribute)) {
		*value->parts = (struct part){ 0, sizeof(u64), constant_place(&attribute, texts) };
		return true;
	}
	if (!dwarf_attr(parameter, DW_AT_location, &attribute))
		return true;
	settled = dwarf_whatform(&attribute) != DW_FORM_exprloc &&
		  dwarf_whatform(&attribute) != DW_FORM_block1;
	/* gcc gives an empty range to a value that changes before the next instruction. */
	for (ptrdiff_t at = 0;
	     (at = dwarf_getlocations(&attribute, at, &base, &from, &to, &ops, &count)) > 0;) {
		if (from != start->addr && (start->addr < from || start->addr >= to))
			continue;
		take_parts(value, ops, count, start, &settled, texts);
		return settled;
	}
	return false;
}

static Dwarf_Die origin_of(Dwarf_Die die)
{
	Dwarf_Attribute attribute;

	for (int i = 0; i < MAX_ORIGINS && dwarf_attr(&die, DW_AT_abstract_origin, &attribute); i++)
		dwarf_formref_die(&attribute, &die);
	return die;
}

/* A copy of a function may list its parameters in another order, and leave some out. */
static bool find_concrete(Dwarf_Die *function, const Dwarf_Die *parameter, Dwarf_Die *found)
{
	for_each_child(found, function) {
		if (dwarf_tag(found) == DW_TAG_formal_parameter &&
		    origin_of(*found).addr == parameter->addr)
			return true;
	}
	return false;
}

/* The place of a scalar. A text that is passed in registers has its address for its value. */
static const char *whole_place(const struct value *value)
{
	struct member shown = { .type = value->type }, length;
	const struct part *part;

	if (!type_is_scalar(&value->type) && !type_text_members(&value->type, &shown, &length))
		return NULL;
	part = parts_find(value->parts, shown.bit_offset / 8, shown.type.layout.size);
	if (!part || part->offset != shown.bit_offset / 8)
		return NULL;
	return type_is_scalar(&value->type) || part->size == sizeof(u64) ? part->place : NULL;
}

static void add_parameter(struct values *values, const struct call_start *start, const char *name,
			  struct value value, int slot)
{
	value.name = name;
	value.place = whole_place(&value);
	value.fetched_as =
		value.type.layout.class == BTF_STRUCT ? "x64" : type_fetched_as(&value.type);
	if (slot != NO_SLOT && slot < NR_ARGUMENTS && !start->named_copy) {
		struct value *argument = values_find(values, numbered[slot]);

		argument->type = value.type;
		argument->place = argument->place ?: value.place;
	}
	if (!start->numbered_only && name && value.fetched_as && is_field_name(name) &&
	    !values_find(values, name) && strcmp(name, PROBE_FUNCTION) != 0)
		vec_push(values, value);
}

/* gcc does not say that a function is ms_abi, which has its first integer in another place. */
static bool moves_first_integer(const struct call_start *start, struct strings *texts)
{
	Dwarf_Die function = origin_of(*start->die), parameter, concrete;
	struct data_type result = type_from_dwarf(&function);
	struct slots slots = slots_begin(language_of(&function), &result);

	for_each_child(&parameter, &function) {
		struct value value = { .type = type_from_dwarf(&parameter) };
		struct part passed[MAX_PARTS] = {};
		const char *place;
		int slot;

		if (dwarf_tag(&parameter) != DW_TAG_formal_parameter)
			continue;
		slot = slots_take(&slots, &value.type, passed, texts);
		if (slot == NO_SLOT)
			continue;
		if (find_concrete(start->die, &parameter, &concrete))
			describe(&value, &concrete, start, texts);
		place = value.parts->place ?: "";
		for (const char *other; (other = argument_register(LANGUAGE_C, ++slot));) {
			if (!strcmp(place, other))
				return true;
		}
		return *place == '+';
	}
	return false;
}

/*
 * LLVM changes a local function's arguments and keeps its name. From version 15 it says so, and
 * before that the only sign is a parameter that has no location.
 */
static bool has_own_convention(const struct call_start *start, struct strings *texts)
{
	Dwarf_Die origin = origin_of(*start->die), parameter, concrete;

	if (die_number(start->die, DW_AT_calling_convention) > DW_CC_program)
		return true;
	if (is_from_gcc(start->die))
		return moves_first_integer(start, texts);
	if (!is_from_llvm(start->die) || dwarf_hasattr_integrate(start->die, DW_AT_external))
		return false;
	for_each_child(&parameter, &origin) {
		if (dwarf_tag(&parameter) == DW_TAG_formal_parameter &&
		    (!find_concrete(start->die, &parameter, &concrete) ||
		     !dwarf_hasattr(&concrete, DW_AT_location)))
			return true;
	}
	return false;
}

/* LLVM may give an inlined call the 0 that a variable of the caller began with, and no longer has. */
static void drop_doubtful_zeros(struct value *value, const struct call_start *start)
{
	if (dwarf_tag(start->die) != DW_TAG_inlined_subroutine || !is_from_llvm(start->die))
		return;
	for (struct part *part = value->parts; part < value->parts + MAX_PARTS; part++) {
		if (!strcmp(part->place ?: "", "\\0"))
			part->place = NULL;
	}
}

static void add_described(struct values *values, const struct call_start *start,
			  struct strings *texts)
{
	Dwarf_Die function = origin_of(*start->die), parameter, concrete;
	struct data_type result = type_from_dwarf(&function);
	struct slots slots = slots_begin(language_of(start->die), &result);

	for_each_child(&parameter, &function) {
		const char *name = dwarf_diename(&parameter);
		struct part passed[MAX_PARTS] = {};
		struct value value = {};
		bool listed, settled;
		int slot;

		if (dwarf_tag(&parameter) == DW_TAG_GNU_formal_parameter_pack)
			slots.integers = NO_SLOT;
		/* Go lists its results as parameters that are variable. */
		if (dwarf_tag(&parameter) != DW_TAG_formal_parameter ||
		    die_number(&parameter, DW_AT_variable_parameter))
			continue;
		listed = find_concrete(start->die, &parameter, &concrete);
		/* gcc describes all variants of a constructor as one, with parameters that few have. */
		if (!listed && name && (!strcmp(name, "__in_chrg") || !strcmp(name, "__vtt_parm")))
			continue;
		value.type = type_from_dwarf(&parameter);
		slot = slots_take(&slots, &value.type, passed, texts);
		settled = listed && describe(&value, &concrete, start, texts) &&
			  (value.parts->place || type_is_scalar(&value.type));
		drop_doubtful_zeros(&value, start);
		if (!settled && passed->place && start->convention == CONVENTION_C)
			memcpy(value.parts, passed, sizeof(passed));
		add_parameter(values, start, name, value, slot);
	}
}

static void add_prototype(struct values *values, const struct call_start *start,
			  struct strings *texts)
{
	struct data_type result =
		type_from_btf(start->btf, btf_return_type(start->btf, start->prototype));
	struct slots slots = slots_begin(LANGUAGE_C, &result);
	struct btf_item item;

	for (u32 i = 0; btf_parameter(start->btf, start->prototype, i, &item); i++) {
		struct value value = { .type = type_from_btf(start->btf, item.type) };
		int slot = slots_take(&slots, &value.type, value.parts, texts);

		if (start->convention != CONVENTION_C)
			memset(value.parts, 0, sizeof(value.parts));
		add_parameter(values, start, item.name, value, slot);
	}
}

/* A register of Go that has no type is followed by its length, if it is asked for as a text. */
static struct value untyped(const char *name, const char *fetched_as, enum language language,
			    u32 index)
{
	struct value value = { .name = name, .fetched_as = fetched_as };

	for (u32 i = 0; language == LANGUAGE_GO && i < 2; i++)
		value.parts[i] = (struct part){ i * sizeof(u64), sizeof(u64),
						argument_register(language, index + i) };
	return value;
}

void arguments_add(struct values *values, const struct call_start *typed, struct strings *texts)
{
	struct call_start start = *typed;
	enum language language = start.convention == CONVENTION_GO ? LANGUAGE_GO : LANGUAGE_C;

	if (start.die && start.convention == CONVENTION_C && !start.named_copy &&
	    has_own_convention(&start, texts))
		start.convention = CONVENTION_UNKNOWN;
	for (int i = 0; i < NR_ARGUMENTS; i++) {
		vec_push(values, untyped(numbered[i], "x64", language, i));
		if (start.convention != CONVENTION_UNKNOWN)
			vec_last(values)->place = argument_register(language, i);
	}
	if (start.named_copy)
		start.convention = CONVENTION_UNKNOWN;
	if (start.die)
		add_described(values, &start, texts);
	else if (start.prototype)
		add_prototype(values, &start, texts);
}

/* Go lists results as parameters that are variable, but may leave out those that have no name. */
static bool go_result(Dwarf_Die *function, struct data_type *type)
{
	Dwarf_Die child;

	for_each_child(&child, function) {
		if (die_number(&child, DW_AT_variable_parameter)) {
			*type = type_from_dwarf(&child);
			return true;
		}
	}
	return false;
}

bool result_type(Dwarf_Die *function, enum convention convention, struct data_type *type)
{
	Dwarf_Die origin = origin_of(*function), unit, child;

	*type = type_from_dwarf(function);
	if (convention == CONVENTION_GO)
		return go_result(function, type);
	if (type->layout.class || die_number(function, DW_AT_prototyped))
		return true;
	/* With line tables alone, a unit has no types, and every function seems to return nothing. */
	if (!dwarf_diecu(&origin, &unit, NULL, NULL))
		return false;
	for_each_child(&child, &unit) {
		if (dwarf_tag(&child) == DW_TAG_base_type ||
		    dwarf_tag(&child) == DW_TAG_imported_unit)
			return true;
	}
	return false;
}

/* The kernel returns errors in pointers, and in an unsigned long that stands for an address. */
static bool may_hold_error(const struct data_type *type, bool kernel)
{
	return type->layout.class == BTF_POINTER ||
	       (kernel && (!strcmp(type_name(type), "long unsigned int") ||
			   !strcmp(type_name(type), "unsigned long")));
}

bool result_add(struct values *values, const struct data_type *type, enum language language,
		bool kernel)
{
	struct value result = untyped(PROBE_RESULT, "s64", type ? LANGUAGE_C : language, 0);

	result.place = type ? result_parts(language, type, result.parts) : RESULT_REGISTER;
	if (type)
		result.type = *type;
	if (type && type_is_scalar(type) && !may_hold_error(type, kernel))
		result.fetched_as = type_fetched_as(type);
	if (result.place || result.parts->place)
		values_set(values, result);
	if (result.place)
		values_set(values, (struct value){ .name = PROBE_RESULT_32,
						   .place = result.place,
						   .fetched_as = "s32" });
	return result.place;
}
