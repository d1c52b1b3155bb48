/* SPDX-License-Identifier: GPL-2.0 */
/* The types of parameters and members, alike whether DWARF or BTF describes them. */
#ifndef PROFRING_CAPTURE_PROBES_TYPES_H
#define PROFRING_CAPTURE_PROBES_TYPES_H

#include <elfutils/libdw.h>

#include "base/buffer.h"
#include "decode/trace/btf.h"

/* An entry of DWARF completes another, and that a third, no more often than this. */
#define MAX_ORIGINS 8
/* Members and base classes lie within each other no deeper than this. */
#define MAX_NESTING 16

#define for_each_child(die, parent) \
	for (int end_ = dwarf_child(parent, die); !end_; end_ = dwarf_siblingof(die, die))

/* A zeroed type is void, or unknown. */
struct data_type {
	struct btf_layout layout;
	/* It is declared as an integer in network order. */
	bool big_endian;
	/* The description: @id in @btf, or else @die. */
	const struct btf *btf;
	u32 id;
	Dwarf_Die die;
};

struct data_type type_from_btf(const struct btf *btf, u32 id);
/* The type of a parameter or a member, or the result of a function. */
struct data_type type_from_dwarf(Dwarf_Die *holder);

/* What a pointer points to, or an array's items. */
struct data_type type_target(const struct data_type *type);

/* A member is found through no more virtual bases than this. */
#define MAX_VIRTUAL 3

/* The way to a virtual base, whose distance from the object at @offset lies at @slot in that object's vtable. */
struct virtual_step {
	u32 offset;
	s32 slot;
};

struct member {
	struct data_type type;
	/* @bit_offset counts from where these steps lead. */
	struct virtual_step steps[MAX_VIRTUAL];
	u32 nr_steps;
	/* Tells apart the members that DWARF describes under one name. */
	const void *identity;
	/* @bits is 0 unless the member is a bit field. */
	u64 bit_offset;
	u32 bits;
};

/* Whether @die, a child of a structure, is a member or a base class at a fixed place in it. */
bool die_member(Dwarf_Die *die, struct member *member);
bool type_member(const struct data_type *type, const char *name, struct member *member);

/* Whether @type holds a text by its address and its length, as Go's string does; and in which members. */
bool type_text_members(const struct data_type *type, struct member *address, struct member *length);

/* Appends a label for each constant of @type, if that is an enum. */
void type_put_labels(const struct data_type *type, struct buffer *out);

/* Whether the type is an integer or a pointer that one register holds. */
bool type_is_scalar(const struct data_type *type);

/* Whether the debug information has only the name of @type. */
bool is_declaration(const struct data_type *type);
/* That of libstdc++. */
bool is_std_string(const struct data_type *type);

/* "" for a type that has none. */
const char *type_name(const struct data_type *type);

/* The kernel's name for a probe's field of @type, such as "s32"; or NULL unless it is a scalar. */
const char *type_fetched_as(const struct data_type *type);
const char *integer_fetched_as(u32 size, bool is_signed);

/* A constant or a flag; 0 if @die lacks it. */
u64 die_number(Dwarf_Die *die, unsigned int attribute);
/* What has compiled the unit of @die, or "". */
const char *die_producer(Dwarf_Die *die);
bool is_from_gcc(Dwarf_Die *die);
/* Also true for rustc. */
bool is_from_llvm(Dwarf_Die *die);

#endif
