// SPDX-License-Identifier: GPL-2.0
/* Sizes, signs and members of types, from DWARF and from BTF. */
#include "capture/probes/types.h"

#include <dwarf.h>
#include <string.h>

#include "capture/events/enum-labels.h"

/* Bounds the search for a member in a class's bases, of which damaged DWARF may make a cycle. */
#define MAX_BASES 256

/* The kernel's typedef for an integer of @size bytes in network order. */
static const char *big_endian_name(u32 size)
{
	return size == 2 ? "__be16" : size == 4 ? "__be32" : "__be64";
}

struct data_type type_from_btf(const struct btf *btf, u32 id)
{
	struct data_type type = { .layout = btf_layout(btf, id), .btf = btf, .id = id };

	type.big_endian = btf_is_typedef(btf, id, big_endian_name(type.layout.size));
	return type;
}

u64 die_number(Dwarf_Die *die, unsigned int attribute)
{
	Dwarf_Attribute found;
	Dwarf_Word value;
	bool flag;

	if (!dwarf_attr_integrate(die, attribute, &found))
		return 0;
	return !dwarf_formudata(&found, &value) ? value : !dwarf_formflag(&found, &flag) && flag;
}

const char *die_producer(Dwarf_Die *die)
{
	Dwarf_Attribute found;
	Dwarf_Die unit;

	if (!dwarf_diecu(die, &unit, NULL, NULL))
		return "";
	return dwarf_formstring(dwarf_attr(&unit, DW_AT_producer, &found)) ?: "";
}

bool is_from_gcc(Dwarf_Die *die)
{
	return !strncmp(die_producer(die), "GNU ", 4);
}

bool is_from_llvm(Dwarf_Die *die)
{
	return strstr(die_producer(die), "clang");
}

static bool type_die(Dwarf_Die *holder, Dwarf_Die *die)
{
	Dwarf_Attribute attribute;

	if (!dwarf_formref_die(dwarf_attr_integrate(holder, DW_AT_type, &attribute), die) ||
	    dwarf_peel_type(die, die))
		return false;
	/* With type units, a declaration stands for a type that is described elsewhere. */
	if (dwarf_attr(die, DW_AT_signature, &attribute))
		dwarf_formref_die(&attribute, die);
	return true;
}

static void take_encoding(struct btf_layout *layout, Dwarf_Die *die)
{
	u64 encoding = die_number(die, DW_AT_encoding);

	layout->class = encoding == DW_ATE_boolean	 ? BTF_BOOL :
			encoding == DW_ATE_float	 ? BTF_FLOAT :
			encoding == DW_ATE_complex_float ? BTF_STRUCT :
							   BTF_INTEGER;
	layout->is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
	layout->is_char = !strcmp(dwarf_diename(die) ?: "", "char") && layout->size == 1;
}

static bool has_typedef(Dwarf_Die die, const char *name)
{
	Dwarf_Attribute attribute;

	for (int depth = 0;
	     depth < MAX_NESTING &&
	     dwarf_formref_die(dwarf_attr_integrate(&die, DW_AT_type, &attribute), &die);
	     depth++) {
		if (!strcmp(dwarf_diename(&die) ?: "", name))
			return true;
	}
	return false;
}

struct data_type type_from_dwarf(Dwarf_Die *holder)
{
	struct data_type type = {};
	Dwarf_Word size = 0;
	Dwarf_Die base;

	if (!type_die(holder, &type.die))
		return (struct data_type){};
	dwarf_aggregate_size(&type.die, &size);
	type.layout.size = size;
	switch (dwarf_tag(&type.die)) {
	case DW_TAG_base_type:
		take_encoding(&type.layout, &type.die);
		type.big_endian = has_typedef(*holder, big_endian_name(size));
		break;
	case DW_TAG_enumeration_type:
		take_encoding(&type.layout, type_die(&type.die, &base) ? &base : &type.die);
		break;
	case DW_TAG_unspecified_type:
		if (!strstr(dwarf_diename(&type.die) ?: "", "nullptr"))
			return (struct data_type){};
		fallthrough;
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		type.layout = (struct btf_layout){ .class = BTF_POINTER, .size = sizeof(u64) };
		break;
	case DW_TAG_array_type:
		type.layout.class = BTF_ARRAY;
		break;
	default:
		type.layout.class = BTF_STRUCT;
	}
	return type;
}

struct data_type type_target(const struct data_type *type)
{
	Dwarf_Die die = type->die;

	if ((type->layout.class != BTF_POINTER && type->layout.class != BTF_ARRAY) ||
	    (!type->btf && !die.addr))
		return (struct data_type){};
	return type->btf ? type_from_btf(type->btf, type->layout.target) : type_from_dwarf(&die);
}

static u64 bit_offset_of(Dwarf_Die *die, const struct member *member)
{
	u64 offset = 8 * die_number(die, DW_AT_data_member_location);

	/* Before DWARF 4, a bit field's place is counted from the top of its word. */
	if (dwarf_hasattr(die, DW_AT_bit_offset))
		return offset + 8ULL * member->type.layout.size -
		       die_number(die, DW_AT_bit_offset) - member->bits;
	return offset + die_number(die, DW_AT_data_bit_offset);
}

bool die_member(Dwarf_Die *die, struct member *member)
{
	if ((dwarf_tag(die) != DW_TAG_member && dwarf_tag(die) != DW_TAG_inheritance) ||
	    dwarf_hasattr(die, DW_AT_declaration) || die_number(die, DW_AT_virtuality))
		return false;
	*member = (struct member){ .type = type_from_dwarf(die),
				   .identity = die->addr,
				   .bits = die_number(die, DW_AT_bit_size) };
	member->bit_offset = bit_offset_of(die, member);
	return true;
}

/* A class's own member hides those of its bases. Of theirs, one that is empty is of no use. */
// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_NESTING
static bool dwarf_member(Dwarf_Die type, const char *name, struct member *member, int depth)
{
	struct member base;
	Dwarf_Die die;

	for_each_child(&die, &type) {
		if (!strcmp(dwarf_diename(&die) ?: "", name) && die_member(&die, member) &&
		    (!depth || member->type.layout.class != BTF_STRUCT ||
		     member->type.layout.size > 1))
			return true;
	}
	for_each_child(&die, &type) {
		if (!dwarf_diename(&die) && depth < MAX_NESTING && die_member(&die, &base) &&
		    base.type.layout.class == BTF_STRUCT &&
		    dwarf_member(base.type.die, name, member, depth + 1)) {
			member->bit_offset += base.bit_offset;
			return true;
		}
	}
	return false;
}

/* The Itanium C++ ABI finds a virtual base by "dup, deref, a constant, minus, deref, plus". */
static bool virtual_slot(Dwarf_Die *die, s32 *slot)
{
	Dwarf_Attribute attribute;
	size_t count;
	Dwarf_Op *ops;

	if (dwarf_tag(die) != DW_TAG_inheritance ||
	    !dwarf_attr(die, DW_AT_data_member_location, &attribute) ||
	    dwarf_getlocation(&attribute, &ops, &count) || count != 6 || ops[0].atom != DW_OP_dup ||
	    ops[1].atom != DW_OP_deref || ops[3].atom != DW_OP_minus ||
	    ops[4].atom != DW_OP_deref || ops[5].atom != DW_OP_plus)
		return false;
	if (ops[2].atom >= DW_OP_lit0 && ops[2].atom <= DW_OP_lit31)
		*slot = DW_OP_lit0 - ops[2].atom;
	else if (ops[2].atom >= DW_OP_const1u && ops[2].atom <= DW_OP_consts)
		*slot = (s32)-ops[2].number;
	else
		return false;
	return true;
}

struct virtual_search {
	const char *name;
	struct member found;
	/* Two virtual bases have different members of that name. */
	bool ambiguous;
	int bases_seen;
};

/* Looks in the virtual bases of @way.type, to which the rest of @way leads. */
// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_BASES
static void search_virtual(struct virtual_search *search, struct member way)
{
	struct member member;
	Dwarf_Die die;
	s32 slot;

	for_each_child(&die, &way.type.die) {
		struct member base = way;

		if (dwarf_tag(&die) != DW_TAG_inheritance)
			continue;
		base.type = type_from_dwarf(&die);
		search->ambiguous |= ++search->bases_seen > MAX_BASES;
		if (search->ambiguous || base.type.layout.class != BTF_STRUCT)
			continue;
		if (die_member(&die, &member)) {
			base.bit_offset += member.bit_offset;
		} else if (base.nr_steps < MAX_VIRTUAL && virtual_slot(&die, &slot)) {
			base.steps[base.nr_steps++] =
				(struct virtual_step){ base.bit_offset / 8, slot };
			base.bit_offset = 0;
		} else {
			continue;
		}
		if (!base.nr_steps || !dwarf_member(base.type.die, search->name, &member, 1)) {
			search_virtual(search, base);
			continue;
		}
		search->ambiguous |=
			search->found.identity && search->found.identity != member.identity;
		memcpy(member.steps, base.steps, sizeof(base.steps));
		member.nr_steps = base.nr_steps;
		member.bit_offset += base.bit_offset;
		search->found = member;
	}
}

static bool virtual_member(const struct data_type *type, const char *name, struct member *member)
{
	struct virtual_search search = { .name = name };

	search_virtual(&search, (struct member){ .type = *type });
	*member = search.found;
	return member->identity && !search.ambiguous;
}

const char *type_name(const struct data_type *type)
{
	Dwarf_Die die = type->die;

	if (type->btf)
		return btf_bare_name(type->btf, type->id);
	return (die.addr ? dwarf_diename(&die) : NULL) ?: "";
}

bool is_declaration(const struct data_type *type)
{
	Dwarf_Die die = type->die;

	return die.addr && dwarf_hasattr(&die, DW_AT_declaration);
}

bool is_std_string(const struct data_type *type)
{
	static const char name[] =
		"basic_string<char, std::char_traits<char>, std::allocator<char>";
	Dwarf_Die die = type->die, *scopes = NULL;
	bool found = die.addr && !strncmp(type_name(type), name, strlen(name)) &&
		     dwarf_getscopes_die(&die, &scopes) > 1 &&
		     !strcmp(dwarf_diename(&scopes[1]) ?: "", "__cxx11");

	free(scopes);
	return found;
}

bool type_member(const struct data_type *type, const char *name, struct member *member)
{
	struct btf_item item;

	if (type->layout.class != BTF_STRUCT)
		return false;
	if (!type->btf)
		return dwarf_member(type->die, name, member, 0) ||
		       virtual_member(type, name, member);
	if (!btf_member(type->btf, type->id, name, &item))
		return false;
	*member = (struct member){ type_from_btf(type->btf, item.type),
				   .bit_offset = item.bit_offset, .bits = item.bits };
	return true;
}

/* @path has the names of nested members, each followed by a NUL, and ends with an empty one. */
static bool nested_member(const struct data_type *type, const char *path, struct member *member)
{
	*member = (struct member){ .type = *type };
	for (; *path; path += strlen(path) + 1) {
		struct member outer = *member;

		if (!type_member(&outer.type, path, member) || member->nr_steps)
			return false;
		member->bit_offset += outer.bit_offset;
	}
	return true;
}

bool type_text_members(const struct data_type *type, struct member *address, struct member *length)
{
	static const char *const paths[][2] = {
		/* Go's string and []byte. */
		{ "str\0", "len\0" },
		{ "array\0", "len\0" },
		/* Rust's &str, and its String in older and in newer versions. */
		{ "data_ptr\0", "length\0" },
		{ "vec\0buf\0ptr\0", "vec\0len\0" },
		{ "vec\0buf\0inner\0ptr\0", "vec\0len\0" },
		/* libstdc++'s std::string and std::string_view. */
		{ "_M_dataplus\0_M_p\0", "_M_string_length\0" },
		{ "_M_str\0", "_M_len\0" },
		/* The kernel's struct qstr. */
		{ "name\0", "len\0" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		if (nested_member(type, paths[i][0], address) &&
		    nested_member(type, paths[i][1], length) && type_is_scalar(&length->type) &&
		    address->type.layout.size == sizeof(u64) &&
		    address->type.layout.class != BTF_ARRAY &&
		    type_target(&address->type).layout.size <= 1)
			return true;
	}
	/* clang leaves it to libstdc++'s own debug information to describe the class, or a part of it. */
	*address = (struct member){ .type.layout = { .class = BTF_POINTER, .size = 8 } };
	*length = (struct member){ .type.layout = { .class = BTF_INTEGER, .size = 8 },
				   .bit_offset = 64 };
	return is_std_string(type);
}

void type_put_labels(const struct data_type *type, struct buffer *out)
{
	Dwarf_Die die = type->die, constant;

	if (type->btf)
		put_btf_labels(out, type->btf, type->id);
	if (!die.addr || dwarf_tag(&die) != DW_TAG_enumeration_type)
		return;
	for_each_child(&constant, &die) {
		if (dwarf_tag(&constant) == DW_TAG_enumerator && dwarf_diename(&constant))
			put_label(out, (s64)die_number(&constant, DW_AT_const_value),
				  dwarf_diename(&constant));
	}
}

bool type_is_scalar(const struct data_type *type)
{
	return type_fetched_as(type);
}

const char *integer_fetched_as(u32 size, bool is_signed)
{
	static const char *const names[][2] = {
		[1] = { "u8", "s8" },
		[2] = { "u16", "s16" },
		[4] = { "u32", "s32" },
		[8] = { "u64", "s64" },
	};

	return size < ARRAY_SIZE(names) ? names[size][is_signed] : NULL;
}

const char *type_fetched_as(const struct data_type *type)
{
	if (type->layout.class == BTF_POINTER)
		return "x64";
	if (type->layout.class != BTF_INTEGER && type->layout.class != BTF_BOOL)
		return NULL;
	return integer_fetched_as(type->layout.size, type->layout.is_signed);
}
