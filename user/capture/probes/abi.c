// SPDX-License-Identifier: GPL-2.0
/* Classifying types as the System V ABI for x86-64, AAPCS64, the Itanium C++ ABI and Go do. */
#include "capture/probes/abi.h"

#include <dwarf.h>
#include <limits.h>

#define WORD 8
#define FLOAT_REGISTERS 8
/* On arm64, a structure of up to this many equal floats is passed in their registers. */
#define MAX_HOMOGENEOUS 4
/* No structure with more scalars is passed in registers. */
#define MAX_SCALARS 32

#ifdef __aarch64__
#define IS_ARM64 true
#define GO_FLOAT_REGISTERS 16
static const char *const c_registers[] = { "%x0", "%x1", "%x2", "%x3", "%x4", "%x5", "%x6", "%x7" };
static const char *const go_registers[] = { "%x0",  "%x1",  "%x2",  "%x3", "%x4",  "%x5",
					    "%x6",  "%x7",  "%x8",  "%x9", "%x10", "%x11",
					    "%x12", "%x13", "%x14", "%x15" };
static const char *const result_registers[] = { "%x0", "%x1" };
#else
#define IS_ARM64 false
#define GO_FLOAT_REGISTERS 15
static const char *const c_registers[] = { "%di", "%si", "%dx", "%cx", "%r8", "%r9" };
static const char *const go_registers[] = { "%ax", "%bx", "%cx",  "%di", "%si",
					    "%r8", "%r9", "%r10", "%r11" };
static const char *const result_registers[] = { "%ax", "%dx" };
#endif

enum language language_of(Dwarf_Die *die)
{
	Dwarf_Die unit;

	switch (dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : 0) {
	case DW_LANG_C89:
	case DW_LANG_C:
	case DW_LANG_C99:
	case DW_LANG_C11:
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_03:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
		return LANGUAGE_C;
	case DW_LANG_Rust:
		return LANGUAGE_RUST;
	case DW_LANG_Go:
		return LANGUAGE_GO;
	default:
		return LANGUAGE_OTHER;
	}
}

const char *argument_register(enum language language, u32 index)
{
	if (language == LANGUAGE_GO)
		return index < ARRAY_SIZE(go_registers) ? go_registers[index] : NULL;
	return index < ARRAY_SIZE(c_registers) ? c_registers[index] : NULL;
}

bool is_argument_register(const char *place)
{
	for (u32 i = 0; argument_register(LANGUAGE_C, i); i++) {
		if (!strcmp(place, argument_register(LANGUAGE_C, i)))
			return true;
	}
	return false;
}

struct scalar {
	u32 offset, size;
	bool is_float;
};

/* The numbers and pointers that a type is made of. */
struct scalars {
	struct scalar items[MAX_SCALARS];
	u32 len;
	bool too_many, has_array, misaligned;
	/* Some scalar is a member of a member. */
	bool nested;
	/* It has a vector, a variant or a type that is only declared. */
	bool unknown;
	/* It may be aligned to more than a word. */
	bool aligned;
};

static void add_scalar(struct scalars *scalars, struct scalar scalar)
{
	scalars->misaligned |= scalar.size && scalar.offset % scalar.size;
	scalars->aligned |= scalar.size > WORD;
	scalars->too_many |= scalars->len == MAX_SCALARS;
	if (!scalars->too_many)
		scalars->items[scalars->len++] = scalar;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_NESTING
static void flatten(struct scalars *scalars, struct data_type type, u32 offset, int depth)
{
	struct data_type item = type_target(&type);
	u32 size = type.layout.size;
	struct member member;
	Dwarf_Die die;

	scalars->aligned |= die_number(&type.die, DW_AT_alignment) > WORD;
	if (!type.layout.class || depth > MAX_NESTING || is_declaration(&type) ||
	    dwarf_hasattr(&type.die, DW_AT_GNU_vector) ||
	    dwarf_tag(&type.die) == DW_TAG_ptr_to_member_type) {
		scalars->unknown = true;
	} else if (die_number(&type.die, DW_AT_encoding) == DW_ATE_complex_float) {
		add_scalar(scalars, (struct scalar){ offset, size / 2, true });
		add_scalar(scalars, (struct scalar){ offset + size / 2, size / 2, true });
	} else if (type.layout.class == BTF_ARRAY) {
		scalars->has_array |= size > item.layout.size;
		for (u32 i = 0; i <= MAX_SCALARS && (u64)i * item.layout.size < size; i++)
			flatten(scalars, item, offset + i * item.layout.size,
				item.layout.size && !scalars->too_many ? depth + 1 :
									 MAX_NESTING + 1);
	} else if (type.layout.class != BTF_STRUCT) {
		scalars->nested |= depth > 1;
		add_scalar(scalars,
			   (struct scalar){ offset, size, type.layout.class == BTF_FLOAT });
	} else {
		for_each_child(&die, &type.die) {
			scalars->unknown |= dwarf_tag(&die) == DW_TAG_variant_part;
			if (scalars->too_many || scalars->unknown || !die_member(&die, &member))
				continue;
			scalars->aligned |= die_number(&die, DW_AT_alignment) > WORD;
			if (!member.bits)
				flatten(scalars, member.type, offset + member.bit_offset / 8,
					depth + 1);
			else
				add_scalar(scalars, (struct scalar){ offset + member.bit_offset / 8,
								     1, false });
		}
	}
}

/* Whether the constructor @method has one parameter beside "this", which refers to its own class. */
static bool copies_or_moves(Dwarf_Die *method, const char *class_name)
{
	struct data_type type = {}, target;
	Dwarf_Die parameter;
	int count = 0;

	for_each_child(&parameter, method) {
		if (dwarf_tag(&parameter) != DW_TAG_formal_parameter ||
		    die_number(&parameter, DW_AT_artificial))
			continue;
		type = type_from_dwarf(&parameter);
		count++;
	}
	target = type_target(&type);
	return count == 1 && target.layout.class == BTF_STRUCT &&
	       dwarf_tag(&type.die) != DW_TAG_pointer_type &&
	       !strcmp(dwarf_diename(&target.die) ?: "", class_name);
}

enum triviality {
	TRIVIAL,
	/* A base or a member cannot be copied, and versions of gcc differ on what follows from that. */
	DOUBTFUL,
	/* C++ copies or destroys it by a call, or not at all, so it must have an address. */
	NONTRIVIAL,
};

// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_NESTING
static enum triviality triviality_of(struct data_type type, int depth)
{
	enum triviality found = TRIVIAL;
	int deleted = 0, copiers = 0;
	const char *class_name;
	struct member member;
	Dwarf_Die die;

	if (type.layout.class == BTF_ARRAY)
		type = type_target(&type);
	if (type.layout.class != BTF_STRUCT || type.btf || depth > MAX_NESTING)
		return TRIVIAL;
	if (dwarf_hasattr(&type.die, DW_AT_calling_convention))
		return die_number(&type.die, DW_AT_calling_convention) == DW_CC_pass_by_reference ?
			       NONTRIVIAL :
			       TRIVIAL;
	if (is_declaration(&type))
		return is_std_string(&type) ? NONTRIVIAL : DOUBTFUL;
	class_name = dwarf_diename(&type.die) ?: "";
	for_each_child(&die, &type.die) {
		const char *name = dwarf_diename(&die) ?: "";
		bool method = dwarf_tag(&die) == DW_TAG_subprogram;
		bool copier = method && strlen(name) == strcspn(class_name, "<") &&
			      !strncmp(name, class_name, strlen(name)) &&
			      copies_or_moves(&die, class_name);
		bool provided = !die_number(&die, DW_AT_artificial) &&
				!die_number(&die, DW_AT_deleted) &&
				die_number(&die, DW_AT_defaulted) != DW_DEFAULTED_in_class;

		if (die_number(&die, DW_AT_virtuality) ||
		    ((copier || (method && *name == '~')) && provided))
			return NONTRIVIAL;
		if (die_member(&die, &member))
			found = max(found, triviality_of(member.type, depth + 1));
		copiers += copier;
		deleted += copier && die_number(&die, DW_AT_deleted);
	}
	if (copiers && deleted == copiers)
		found = max(found, depth ? DOUBTFUL : NONTRIVIAL);
	return found;
}

struct passing {
	enum {
		PASSED_UNKNOWN,
		PASSED_IN_REGISTERS,
		PASSED_ON_STACK,
		PASSED_BY_ADDRESS,
	} how;
	/* In registers: the words that take an integer register, and how many others are taken. */
	bool integer[2];
	int floats;
	/* Unless this is 0, only so many bytes are sure to be in the first register, and more may be taken. */
	u32 certain;
};

static struct passing in_words(u32 size)
{
	if (size > 2 * WORD)
		return (struct passing){ .how = IS_ARM64 ? PASSED_BY_ADDRESS : PASSED_ON_STACK };
	return (struct passing){ PASSED_IN_REGISTERS, .integer = { size > 0, size > WORD } };
}

static struct passing classify_arm64(const struct scalars *scalars, u32 size)
{
	u32 float_size = scalars->len ? scalars->items->size : 0;

	for (u32 i = 0; i < scalars->len; i++) {
		if (!scalars->items[i].is_float || scalars->items[i].size != float_size)
			float_size = 0;
	}
	if (float_size && size <= MAX_HOMOGENEOUS * float_size)
		return (struct passing){ PASSED_IN_REGISTERS, .floats = (int)(size / float_size) };
	/* A pair with such an alignment starts at an even register. */
	return scalars->len && scalars->items->size > WORD && size == 2 * WORD ?
		       (struct passing){} :
		       in_words(size);
}

static struct passing classify_x86_64(const struct scalars *scalars, u32 size)
{
	struct passing passing = { .how = PASSED_IN_REGISTERS };
	bool floating[2] = {};

	if (size > 2 * WORD || scalars->misaligned)
		return (struct passing){ .how = PASSED_ON_STACK };
	for (u32 i = 0; i < scalars->len; i++) {
		const struct scalar *scalar = &scalars->items[i];

		/* Compilers differ on __int128, and DWARF has long double as it has __float128. */
		if (scalar->size > WORD || scalar->offset >= 2 * WORD)
			return (struct passing){};
		(scalar->is_float ? floating : passing.integer)[scalar->offset / WORD] = true;
	}
	for (int i = 0; i < 2; i++)
		passing.floats += floating[i] && !passing.integer[i];
	return passing;
}

bool is_small_rust_struct(enum language language, const struct data_type *type)
{
	struct member first;

	return language == LANGUAGE_RUST && type->layout.class == BTF_STRUCT &&
	       type->layout.size <= 2 * WORD &&
	       !(type->layout.size == 2 * WORD && type_member(type, "data_ptr", &first));
}

/*
 * Debug information does not say whether a function is extern "C", so this gives only what that and
 * Rust's own convention share. Rust passes a pair of scalars as two arguments, and any other structure
 * of at most a word as an integer.
 */
static struct passing classify_small_rust(struct data_type type)
{
	u32 size = type.layout.size, floats = 0, filled = 0, first = 0, last = 0;
	struct scalars scalars = {};

	flatten(&scalars, type, 0, 0);
	for (const struct scalar *each = scalars.items; each < scalars.items + scalars.len;
	     each++) {
		floats += each->is_float;
		filled += each->size;
		first = each->offset ? first : each->size;
		last = max(last, each->offset);
	}
	if (scalars.unknown || scalars.too_many || scalars.misaligned || scalars.aligned ||
	    !first || filled > size)
		return (struct passing){};
	if (size <= WORD && !floats)
		return (struct passing){ PASSED_IN_REGISTERS, .integer = { true },
					 .certain = scalars.len == 2 && !scalars.has_array ? first :
											     0 };
	if (scalars.len != 2 || scalars.nested || last != WORD || (IS_ARM64 && floats))
		return (struct passing){};
	return classify_x86_64(&scalars, size);
}

/* Rust promises nothing, but has always passed a slice as two words, and a large value's address. */
static struct passing classify_rust(struct data_type type)
{
	if (type.layout.size > 2 * WORD)
		return (struct passing){ .how = PASSED_BY_ADDRESS };
	if (is_small_rust_struct(LANGUAGE_RUST, &type))
		return classify_small_rust(type);
	return type.layout.class == BTF_STRUCT ? in_words(type.layout.size) : (struct passing){};
}

static struct passing classify(enum language language, const struct data_type *type)
{
	u32 size = type->layout.size;
	struct scalars scalars = {};
	enum triviality triviality;

	if (type_is_scalar(type))
		return in_words(size);
	if (type->layout.class == BTF_FLOAT && size <= WORD)
		return (struct passing){ PASSED_IN_REGISTERS, .floats = 1 };
	if (language == LANGUAGE_RUST)
		return classify_rust(*type);
	if (language != LANGUAGE_C)
		return (struct passing){};
	/* The kernel has no floats. */
	if (type->btf)
		return type->layout.class == BTF_STRUCT ? in_words(size) : (struct passing){};
	triviality = triviality_of(*type, 0);
	if (triviality != TRIVIAL)
		return (struct passing){ .how = triviality == NONTRIVIAL ? PASSED_BY_ADDRESS :
									   PASSED_UNKNOWN };
	flatten(&scalars, *type, 0, 0);
	if (scalars.too_many && size > 2 * WORD)
		return in_words(size);
	if (scalars.unknown || scalars.too_many)
		return (struct passing){};
	return (IS_ARM64 ? classify_arm64 : classify_x86_64)(&scalars, size);
}

/* On x86-64, the address for a result in memory is a hidden first argument. */
struct slots slots_begin(enum language language, const struct data_type *result)
{
	struct slots slots = { .language = language };
	bool aggregate = result->layout.class == BTF_STRUCT || result->layout.class == BTF_ARRAY;
	int how = aggregate && !IS_ARM64 ? classify(language, result).how : PASSED_IN_REGISTERS;

	if (language == LANGUAGE_RUST && result->layout.size <= WORD)
		how = PASSED_IN_REGISTERS;
	if (how == PASSED_UNKNOWN || language == LANGUAGE_GO)
		slots.integers = NO_SLOT;
	else
		slots.integers = how != PASSED_IN_REGISTERS;
	return slots;
}

/* The most that @type, which takes @size bytes of the stack, may be aligned to. */
static u32 most_alignment(const struct data_type *type, u32 size)
{
	struct scalars scalars = {};

	if (!type->btf)
		flatten(&scalars, *type, 0, 0);
	return type->btf || scalars.aligned || scalars.too_many ? max(size & -size, 1U) : WORD;
}

/* NULL if the place is in doubt. */
static const char *take_stack(struct slots *slots, const struct data_type *type, u32 size,
			      struct strings *texts)
{
	int at = slots->stack;

	if (at == NO_SLOT || size > INT_MAX / 2 || at > INT_MAX / 2 ||
	    at % most_alignment(type, size)) {
		slots->stack = NO_SLOT;
		return NULL;
	}
	slots->stack += (int)ALIGN(size, WORD);
	return strings_addf(texts, "+%d(%%sp)", RETURN_POPS + at);
}

static void set_words(struct part *part, const struct passing *passing,
		      const char *const *registers)
{
	for (u32 i = 0; i < ARRAY_SIZE(passing->integer); i++) {
		if (passing->integer[i])
			*part++ = (struct part){ i * WORD, WORD, *registers++ };
	}
}

/* Go gives each number a register, unless they are too many or some are in an array. */
static bool go_take_registers(struct slots *slots, const struct scalars *scalars)
{
	int integers = slots->integers, floats = slots->floats;

	for (u32 i = 0; i < scalars->len; i++)
		*(scalars->items[i].is_float ? &floats : &integers) += 1;
	if (scalars->too_many || scalars->has_array || integers > (int)ARRAY_SIZE(go_registers) ||
	    floats > GO_FLOAT_REGISTERS)
		return false;
	slots->integers = integers;
	slots->floats = floats;
	return true;
}

bool go_passes_on_stack(struct slots *slots, const struct data_type *type)
{
	struct scalars scalars = {};

	flatten(&scalars, *type, 0, 0);
	return !scalars.unknown && !go_take_registers(slots, &scalars);
}

int slots_take(struct slots *slots, const struct data_type *type, struct part parts[MAX_PARTS],
	       struct strings *texts)
{
	struct passing passing = classify(slots->language, type);
	bool by_address = passing.how == PASSED_BY_ADDRESS ||
			  (passing.how == PASSED_UNKNOWN && slots->next_is_indirect &&
			   is_small_rust_struct(slots->language, type));
	u32 size = by_address ? WORD : type->layout.size;
	int slot = slots->integers, integers;

	/* A long double is in memory and a __float128 in a vector register, and DWARF has both alike. */
	if (type->layout.class == BTF_FLOAT && size > WORD && slots->floats < FLOAT_REGISTERS - 2) {
		slots->floats++;
		return slots->stack = NO_SLOT;
	}
	if (slot == NO_SLOT || (passing.how == PASSED_UNKNOWN && !by_address))
		return slots->integers = NO_SLOT;
	if (by_address)
		passing = in_words(WORD);
	integers = passing.integer[0] + passing.integer[1];
	if (passing.how == PASSED_IN_REGISTERS && slot + integers <= (int)ARRAY_SIZE(c_registers) &&
	    slots->floats + passing.floats <= FLOAT_REGISTERS) {
		set_words(parts, &passing, c_registers + slot);
		slots->integers += integers;
		slots->floats += passing.floats;
		if (passing.certain) {
			parts->size = passing.certain;
			slots->integers = NO_SLOT;
		}
	} else if (slots->language != LANGUAGE_C &&
		   (integers + passing.floats > 1 || passing.certain)) {
		return slots->integers = NO_SLOT;
	} else {
		*parts = (struct part){ 0, size, take_stack(slots, type, size, texts) };
		slot = NO_SLOT;
		/* arm64 gives no later argument a register of a kind that has run out. */
		if (IS_ARM64 && integers)
			slots->integers = ARRAY_SIZE(c_registers);
		else if (IS_ARM64)
			slots->floats = FLOAT_REGISTERS;
	}
	if (by_address && parts->place)
		*parts = (struct part){ 0, type->layout.size ?: U32_MAX,
					strings_addf(texts, "+0(%s)", parts->place) };
	return type_is_scalar(type) ? slot : NO_SLOT;
}

static void go_result_parts(const struct data_type *type, struct part parts[MAX_PARTS])
{
	struct scalars scalars = {};

	flatten(&scalars, *type, 0, 0);
	if (scalars.unknown || !go_take_registers(&(struct slots){}, &scalars))
		return;
	for (u32 i = 0, taken = 0; i < scalars.len && taken < MAX_PARTS; i++) {
		const struct scalar *scalar = &scalars.items[i];

		if (scalar->is_float)
			continue;
		parts[taken] = (struct part){ scalar->offset, scalar->size, go_registers[taken] };
		taken++;
	}
}

/* Whether a small result of a language that has no ABI leaves something in the first register. */
static bool has_integers(const struct data_type *type)
{
	struct scalars scalars = {};

	flatten(&scalars, *type, 0, 0);
	for (u32 i = 0; i < scalars.len; i++) {
		if (!scalars.items[i].is_float)
			return true;
	}
	return scalars.unknown;
}

/* The size of the member that tells a Rust enum's variants apart, if that comes first; or else 0. */
static u32 discriminant_size(struct data_type type)
{
	Dwarf_Attribute attribute;
	struct member member;
	Dwarf_Die die;

	for_each_child(&die, &type.die) {
		if (dwarf_formref_die(dwarf_attr(&die, DW_AT_discr, &attribute), &die))
			return die_member(&die, &member) && !member.bit_offset ?
				       member.type.layout.size :
				       0;
	}
	return 0;
}

u32 first_word_size(enum language language, const struct data_type *type)
{
	struct scalars scalars = {};
	u32 filled = 0, first = 0, size;

	if (!type->btf)
		flatten(&scalars, *type, 0, 0);
	for (const struct scalar *each = scalars.items; each < scalars.items + scalars.len;
	     each++) {
		first = each->offset ? first : each->size;
		filled |= each->offset < WORD ?
				  ((1U << min(each->size, WORD)) - 1) << each->offset :
				  0;
	}
	if (type->btf || (scalars.unknown && language != LANGUAGE_RUST))
		size = type->layout.size;
	else if (scalars.unknown)
		size = discriminant_size(*type);
	/* These give each of a few scalars a register. */
	else if (language == LANGUAGE_GO || (language == LANGUAGE_RUST && scalars.len == 2))
		size = first;
	else
		size = __builtin_ctz(~filled);
	return size ? 1U << (31 - __builtin_clz(min(size, WORD))) : 0;
}

const char *result_parts(enum language language, const struct data_type *type,
			 struct part parts[MAX_PARTS])
{
	/* LLVM drops the unused members of a local function's result, and nothing tells of that. */
	struct passing passing = is_small_rust_struct(language, type) ? (struct passing){} :
									classify(language, type);

	if (language == LANGUAGE_GO)
		go_result_parts(type, parts);
	else if (passing.how == PASSED_IN_REGISTERS)
		set_words(parts, &passing, result_registers);
	else if (passing.how != PASSED_UNKNOWN && !IS_ARM64)
		*parts =
			(struct part){ 0, type->layout.size ?: U32_MAX, "+0(" RESULT_REGISTER ")" };
	else if (language != LANGUAGE_C && type->layout.class == BTF_STRUCT &&
		 type->layout.size <= 2 * WORD && has_integers(type))
		return RESULT_REGISTER;
	return parts->place && *parts->place == '%' && !parts->offset ? parts->place : NULL;
}
