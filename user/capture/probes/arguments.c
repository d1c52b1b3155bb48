// SPDX-License-Identifier: GPL-2.0
/* Finding each argument's place at the start of a call. An argument is right, or it is absent. */
#include "capture/probes/arguments.h"

#include <dwarf.h>

#include "decode/trace/probe-fields.h"

static const char *const numbered[NR_ARGUMENTS] = {
	"arg1", "arg2", "arg3", "arg4", "arg5", "arg6"
};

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
	    !values_find(values, name))
		vec_push(values, value);
}

/*
 * From version 16, which Rust 1.70 has, LLVM marks a function that it has changed, unless it has only
 * dropped a pointer or passes what that points to in its place.
 */
static bool would_be_marked(Dwarf_Die *function)
{
	const char *rust = strstr(die_producer(function), "rustc version 1.");
	const char *clang = strstr(die_producer(function), "clang version ");

	/* The mark is lost on a method, which has a declaration. */
	if (dwarf_hasattr_integrate(function, DW_AT_specification))
		return false;
	return rust ? strtol(rust + strlen("rustc version 1."), NULL, 10) >= 70 :
		      clang && strtol(clang + strlen("clang version "), NULL, 10) >= 16;
}

bool is_local_to_llvm(Dwarf_Die *function)
{
	return is_from_llvm(function) && !dwarf_hasattr_integrate(function, DW_AT_external);
}

bool may_be_changed_unmarked(Dwarf_Die *function)
{
	return is_local_to_llvm(function) && !would_be_marked(function);
}

bool lists_all_calls(Dwarf_Die *function)
{
	return dwarf_hasattr(function, DW_AT_call_all_calls) ||
	       dwarf_hasattr(function, DW_AT_GNU_all_call_sites);
}

/* The place of the one of @parts that starts at @offset, or one that equals no place. */
static const char *parts_place(const struct part *parts, u32 offset)
{
	const struct part *part = parts_find(parts, offset, 1);

	return part && part->offset == offset ? part->place : "?";
}

/*
 * gcc does not say that a function is ms_abi, which has its first integer in another place. LLVM
 * changes a local function's arguments and keeps its name, so the last has to be in its usual place.
 */
static bool has_own_convention(const struct call_start *start, struct strings *texts)
{
	Dwarf_Die function = origin_of(*start->die), parameter, concrete;
	struct data_type result = type_from_dwarf(&function);
	struct slots slots = slots_begin(language_of(&function), &result);
	bool gcc = is_from_gcc(start->die), moved = false, confirmed = true;
	bool optimized = lists_all_calls(start->die), doubted = may_be_changed_unmarked(start->die);

	if (die_number(start->die, DW_AT_calling_convention) > DW_CC_program)
		return true;
	if (!gcc && !is_local_to_llvm(start->die))
		return false;
	for_each_child(&parameter, &function) {
		struct value value = { .type = type_from_dwarf(&parameter) };
		struct part passed[MAX_PARTS] = {};
		struct description said = {};
		const char *place;
		bool listed;
		int slot;

		if (dwarf_tag(&parameter) != DW_TAG_formal_parameter)
			continue;
		slot = slots_take(&slots, &value.type, passed, texts);
		listed = find_concrete(start->die, &parameter, &concrete);
		if (listed)
			said = parameter_locate(&value, &concrete, start, texts);
		place = value.parts->place ?: "";
		if (gcc && slot != NO_SLOT)
			return strcmp(place, passed->place) != 0 &&
			       (*place == '+' || is_argument_register(place));
		optimized |= !listed || !parameter_is_in_frame(&concrete);
		doubted |= !listed || !dwarf_hasattr(&concrete, DW_AT_location);
		if (!passed->place)
			continue;
		confirmed =
			said.computed || !strcmp(place, parts_place(passed, value.parts->offset));
		moved |= !confirmed && is_argument_register(place);
	}
	return !gcc && optimized && (moved || (doubted && !confirmed));
}

/* LLVM may not pass a member that a Rust function does not use, which a location in pieces then lacks. */
static bool may_be_passed_in_part(Dwarf_Die *function, const struct data_type *type,
				  Dwarf_Die *concrete, const struct part *passed)
{
	if (language_of(function) != LANGUAGE_RUST || type->layout.class != BTF_STRUCT ||
	    !is_local_to_llvm(function))
		return false;
	return !concrete || !dwarf_hasattr(concrete, DW_AT_location) ||
	       (may_be_changed_unmarked(function) && is_small_rust_struct(LANGUAGE_RUST, type) &&
		passed->size < type->layout.size && !parameter_is_in_frame(concrete));
}

static void add_described(struct values *values, const struct call_start *start,
			  struct strings *texts)
{
	Dwarf_Die function = origin_of(*start->die), parameter, concrete;
	struct data_type result = type_from_dwarf(&function);
	struct slots slots = slots_begin(language_of(start->die), &result), go = {};

	for_each_child(&parameter, &function) {
		const char *name = dwarf_diename(&parameter);
		struct part passed[MAX_PARTS] = {};
		struct value value = {};
		struct description said = {};
		bool listed;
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
		slots.next_is_indirect =
			listed && parameter_is_indirect(&concrete, start->addr, texts);
		slot = slots_take(&slots, &value.type, passed, texts);
		if (may_be_passed_in_part(start->die, &value.type, listed ? &concrete : NULL,
					  passed))
			passed->place = NULL;
		if (listed)
			said = parameter_locate(&value, &concrete, start, texts);
		if (start->convention == CONVENTION_C && passed->place &&
		    (!said.settled || said.computed ||
		     (!value.parts->place && !type_is_scalar(&value.type)) ||
		     !strcmp(value.parts->place ?: "", passed->place)))
			memcpy(value.parts, passed, sizeof(passed));
		else if (listed && !said.first &&
			 !parameter_is_unchanged(start->assignments, &parameter, &function))
			memset(value.parts, 0, sizeof(value.parts));
		if (start->convention == CONVENTION_GO && go_passes_on_stack(&go, &value.type) &&
		    listed)
			parameter_locate_on_go_stack(&value, &concrete, start, texts);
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

/* Go lists results as variable parameters, but may leave out unnamed ones if it inlines the function. */
static bool go_result(Dwarf_Die *function, struct data_type *type)
{
	Dwarf_Die child;

	for_each_child(&child, function) {
		if (die_number(&child, DW_AT_variable_parameter)) {
			*type = type_from_dwarf(&child);
			return true;
		}
	}
	*type = (struct data_type){};
	return !dwarf_hasattr(function, DW_AT_abstract_origin);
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
	if (type && result.place && !type_is_scalar(type)) {
		u32 size = first_word_size(language, type);

		if (size < sizeof(u64))
			result.fetched_as = integer_fetched_as(size, false);
	}
	if (!result.fetched_as)
		return false;
	if (result.place || result.parts->place)
		values_set(values, result);
	if (result.place)
		values_set(values, (struct value){ .name = PROBE_RESULT_32,
						   .place = result.place,
						   .fetched_as = "s32" });
	return result.place;
}
