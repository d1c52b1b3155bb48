// SPDX-License-Identifier: GPL-2.0
/* Finding each argument's place at the start of a call. An argument is right, or it is absent. */
#include "capture/probes/arguments.h"

#include <dwarf.h>

#include "decode/trace/probe-fields.h"

#define NO_SLOT (-1)
#define FLOAT_REGISTERS 8

#ifdef __aarch64__
static const char *const c_registers[] = { "%x0", "%x1", "%x2", "%x3", "%x4", "%x5", "%x6", "%x7" };
static const char *const *const go_registers = c_registers;
#else
static const char *const c_registers[] = { "%di", "%si", "%dx", "%cx", "%r8", "%r9" };
static const char *const go_registers[] = { "%ax", "%bx", "%cx", "%di", "%si", "%r8" };
#endif

static const char *const numbered[NR_ARGUMENTS] = {
	"arg1", "arg2", "arg3", "arg4", "arg5", "arg6"
};

/* The C ABI's count of the integer arguments so far, which is NO_SLOT once it cannot be told. */
struct slots {
	int next, floats;
	/* A structure of up to two words holds no floating-point numbers, as in the kernel. */
	bool integers_only;
};

/* A result that is too large for registers is stored through a hidden argument on x86-64. */
static struct slots first_slot(const struct data_type *result, bool plain_c)
{
	if (!RETURN_POPS || result->layout.class != BTF_STRUCT)
		return (struct slots){};
	return (struct slots){ .next = result->layout.size > 16 ? 1 : plain_c ? 0 : NO_SLOT };
}

static int take_slot(struct slots *slots, const struct data_type *type)
{
	u32 words = (type->layout.size + 7) / 8;

	if (slots->next != NO_SLOT && type_is_scalar(type))
		return slots->next++;
	if (slots->next != NO_SLOT && slots->integers_only && type->layout.class == BTF_STRUCT &&
	    words <= 2 && slots->next + words <= ARRAY_SIZE(c_registers)) {
		slots->next += (int)words;
		return NO_SLOT;
	}
	if (type->layout.class != BTF_FLOAT || type->layout.size > 8 ||
	    ++slots->floats > FLOAT_REGISTERS)
		slots->next = NO_SLOT;
	return NO_SLOT;
}

static const char *slot_place(int slot, struct strings *texts)
{
	int past = slot - (int)ARRAY_SIZE(c_registers);

	if (slot == NO_SLOT)
		return NULL;
	return past < 0 ? c_registers[slot] :
			  strings_addf(texts, "+%d(%%sp)", RETURN_POPS + 8 * past);
}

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

/* Narrows an expression to its piece that is the word at @offset. False if it has no such piece. */
static bool take_piece(Dwarf_Op **ops, size_t *count, u64 offset)
{
	for (size_t i = 0, first = 0; i < *count; i++) {
		if ((*ops)[i].atom != DW_OP_piece)
			continue;
		if (!offset && (*ops)[i].number == sizeof(u64)) {
			*ops += first;
			*count = i - first;
			return true;
		}
		offset -= (*ops)[i].number;
		first = i + 1;
	}
	return false;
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

/*
 * Sets *@settled if the debug information speaks of this very address. A single location for the
 * whole function may only hold once the prologue has run. @word is NULL, or the part that is wanted.
 */
static const char *described_place(Dwarf_Die *parameter, const struct call_start *start,
				   const struct member *word, bool *settled, struct strings *texts)
{
	Dwarf_Addr base, from, to;
	Dwarf_Attribute attribute;
	const char *place;
	size_t count;
	Dwarf_Op *ops;

	*settled = true;
	if (!word && dwarf_attr_integrate(parameter, DW_AT_const_value, &attribute))
		return constant_place(&attribute, texts);
	if (!dwarf_attr(parameter, DW_AT_location, &attribute))
		return NULL;
	*settled = dwarf_whatform(&attribute) != DW_FORM_exprloc &&
		   dwarf_whatform(&attribute) != DW_FORM_block1;
	/* gcc gives an empty range to a value that changes before the next instruction. */
	for (ptrdiff_t at = 0;
	     (at = dwarf_getlocations(&attribute, at, &base, &from, &to, &ops, &count)) > 0;) {
		if (from != start->addr && (start->addr < from || start->addr >= to))
			continue;
		if ((word && !take_piece(&ops, &count, word->bit_offset / 8)) ||
		    (is_in_memory(ops, count) && may_be_stored_later(ops, start, *settled)))
			return NULL;
		place = expression_place(ops, count, start, texts);
		/* A value that is computed from its register, as a bool may be, has been passed. */
		*settled &= place || !count || ops->atom < DW_OP_breg0 || ops->atom > DW_OP_breg31;
		return place;
	}
	*settled = false;
	return NULL;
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

static void add_parameter(struct values *values, const struct call_start *start, const char *name,
			  struct value value, int slot)
{
	if (slot != NO_SLOT && slot < NR_ARGUMENTS) {
		struct value *argument = values_find(values, numbered[slot]);

		argument->type = value.type;
		argument->place = argument->place ?: value.place;
	}
	value.name = name;
	value.fetched_as = value.length ? "x64" : type_fetched_as(&value.type);
	if (!start->numbered_only && name && value.fetched_as && is_field_name(name) &&
	    !values_find(values, name) && strcmp(name, PROBE_FUNCTION) != 0)
		vec_push(values, value);
}

static bool is_plain_c(Dwarf_Die *die)
{
	Dwarf_Die unit;
	int language = dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : 0;

	return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
	       language == DW_LANG_C11;
}

/*
 * LLVM changes a local function's arguments and keeps its name. From version 15 it says so, and
 * before that the only sign is a parameter that has no location.
 */
static bool has_own_convention(Dwarf_Die *function)
{
	Dwarf_Die origin = origin_of(*function), parameter, concrete;

	if (die_number(function, DW_AT_calling_convention) == DW_CC_nocall)
		return true;
	if (!is_from_llvm(function) || dwarf_hasattr_integrate(function, DW_AT_external))
		return false;
	for_each_child(&parameter, &origin) {
		if (dwarf_tag(&parameter) == DW_TAG_formal_parameter &&
		    (!find_concrete(function, &parameter, &concrete) ||
		     !dwarf_hasattr(&concrete, DW_AT_location)))
			return true;
	}
	return false;
}

/* A text that is passed as its address and its length has that address for its value. */
static void find_text(struct value *value, Dwarf_Die *parameter, const struct call_start *start,
		      struct strings *texts)
{
	struct member address, length;
	bool settled;

	if (!type_text_members(&value->type, &address, &length))
		return;
	value->length = described_place(parameter, start, &length, &settled, texts);
	value->length_as = type_fetched_as(&length.type);
	value->place =
		value->length ? described_place(parameter, start, &address, &settled, texts) : NULL;
}

/* LLVM may give an inlined call the 0 that a variable of the caller began with, and no longer has. */
static bool is_doubtful_zero(const char *place, const struct call_start *start)
{
	return !strcmp(place, "\\0") && dwarf_tag(start->die) == DW_TAG_inlined_subroutine &&
	       is_from_llvm(start->die);
}

static void add_described(struct values *values, const struct call_start *start,
			  struct strings *texts)
{
	Dwarf_Die function = origin_of(*start->die), parameter, concrete;
	struct data_type result = type_from_dwarf(&function);
	struct slots slots = first_slot(&result, is_plain_c(&function));

	if (start->convention == CONVENTION_GO)
		slots.next = NO_SLOT;
	for_each_child(&parameter, &function) {
		const char *name = dwarf_diename(&parameter);
		struct value value = {};
		bool listed, settled = false;
		int slot;

		if (dwarf_tag(&parameter) == DW_TAG_GNU_formal_parameter_pack)
			slots.next = NO_SLOT;
		/* Go lists its results as parameters that are variable. */
		if (dwarf_tag(&parameter) != DW_TAG_formal_parameter ||
		    die_number(&parameter, DW_AT_variable_parameter))
			continue;
		listed = find_concrete(start->die, &parameter, &concrete);
		/* gcc describes all variants of a constructor as one, with parameters that few have. */
		if (!listed && name && (!strcmp(name, "__in_chrg") || !strcmp(name, "__vtt_parm")))
			continue;
		value.type = type_from_dwarf(&parameter);
		slot = take_slot(&slots, &value.type);
		if (listed)
			value.place = described_place(&concrete, start, NULL, &settled, texts);
		if (value.place && is_doubtful_zero(value.place, start))
			value.place = NULL;
		if (listed)
			find_text(&value, &concrete, start, texts);
		if (!settled && slot != NO_SLOT && start->convention == CONVENTION_C)
			value.place = slot_place(slot, texts);
		add_parameter(values, start, name, value, slot);
	}
}

static void add_prototype(struct values *values, const struct call_start *start,
			  struct strings *texts)
{
	struct data_type result =
		type_from_btf(start->btf, btf_return_type(start->btf, start->prototype));
	struct slots slots = first_slot(&result, true);
	struct btf_item item;

	slots.integers_only = true;
	for (u32 i = 0; btf_parameter(start->btf, start->prototype, i, &item); i++) {
		struct value value = { .type = type_from_btf(start->btf, item.type) };
		int slot = take_slot(&slots, &value.type);

		if (start->convention == CONVENTION_C)
			value.place = slot_place(slot, texts);
		add_parameter(values, start, item.name, value, slot);
	}
}

void arguments_add(struct values *values, const struct call_start *typed, struct strings *texts)
{
	struct call_start start = *typed;

	if (start.die && has_own_convention(start.die))
		start.convention = CONVENTION_UNKNOWN;
	for (int i = 0; i < NR_ARGUMENTS; i++)
		vec_push(values, { .name = numbered[i],
				   .place = start.convention == CONVENTION_C  ? c_registers[i] :
					    start.convention == CONVENTION_GO ? go_registers[i] :
										NULL,
				   .fetched_as = "x64" });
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

/*
 * Whether the first integer register has a result of @type, its first word, or its address. Only C's
 * ABI on x86-64 gives back the address of a large result, and Go returns such a result in registers.
 */
static bool is_in_register(const struct data_type *type)
{
	Dwarf_Die die = type->die, unit;
	int language = die.addr && dwarf_diecu(&die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : 0;

	if (type->layout.class == BTF_VOID || type->layout.class == BTF_ARRAY ||
	    (type->layout.class == BTF_INTEGER && !type_is_scalar(type)))
		return false;
	if (type->layout.class == BTF_STRUCT && type->layout.size > 16 && language != DW_LANG_Go)
		return RETURN_POPS && language != DW_LANG_Rust;
	return !type_has_only_floats(type);
}

void result_add(struct values *values, const struct data_type *type)
{
	struct value result = { .name = PROBE_RESULT,
				.place = RESULT_REGISTER,
				.fetched_as = "s64" };

	if (type && !is_in_register(type))
		return;
	if (type)
		result.type = *type;
	/* A pointer stays signed, as the kernel returns errors in pointers. */
	if (type && type_is_scalar(type) && type->layout.size < sizeof(u64))
		result.fetched_as = type_fetched_as(type);
	vec_push(values, result);
	vec_push(values,
		 { .name = PROBE_RESULT_32, .place = RESULT_REGISTER, .fetched_as = "s32" });
}
