/* SPDX-License-Identifier: GPL-2.0 */
/*
 * BTF, the kernel's description of its own types: the values of enums, the parameters of functions
 * and the members of structures. A type is known by its id, and id 0 is void. Every call accepts
 * any id, and treats one that the data lacks as void.
 */
#ifndef PROFRING_DECODE_TRACE_BTF_H
#define PROFRING_DECODE_TRACE_BTF_H

#include "base/types.h"

struct btf;

/*
 * Takes over @data, which is from malloc() and in our byte order. A module's BTF goes on from
 * @base, the kernel's, which must outlive it. Returns NULL if @data is malformed.
 */
struct btf *btf_parse(void *data, size_t size, const struct btf *base);

/* The running kernel's BTF for the @name "vmlinux", or a module's. NULL if there is none. */
struct btf *btf_load(const char *name, const struct btf *base);
void btf_free(struct btf *btf);

enum btf_class {
	BTF_VOID,
	/* Also an enum. */
	BTF_INTEGER,
	BTF_BOOL,
	BTF_POINTER,
	BTF_ARRAY,
	/* Also a union. */
	BTF_STRUCT,
	BTF_FLOAT,
};

/* What a type is once its typedefs and qualifiers are taken off. */
struct btf_layout {
	enum btf_class class;
	u32 size;
	bool is_signed;
	/* Plain "char", of which strings are made. */
	bool is_char;
	/* What a pointer points to, or an array's items. */
	u32 target;
};

/* Empty for a type that has no name. */
const char *btf_name(const struct btf *btf, u32 type);
/* Likewise, but without its typedefs and qualifiers. */
const char *btf_bare_name(const struct btf *btf, u32 type);
struct btf_layout btf_layout(const struct btf *btf, u32 type);

/* A parameter of a function, or a member of a structure. */
struct btf_item {
	const char *name;
	u32 type;
	/* Of a member. @bits is 0 unless the member is a bit field. */
	u32 bit_offset, bits;
};

/*
 * The prototype of the function @name, or 0 if there is none or namesakes differ in theirs. A
 * module's own function hides the kernel's.
 */
u32 btf_function(const struct btf *btf, const char *name);

/* False past the last named parameter. */
bool btf_parameter(const struct btf *btf, u32 prototype, u32 index, struct btf_item *parameter);
u32 btf_return_type(const struct btf *btf, u32 prototype);

/* Looks in anonymous structures and unions too, as C does. */
bool btf_member(const struct btf *btf, u32 type, const char *name, struct btf_item *member);

/* The typedef or the enum @name, or 0. */
u32 btf_named_type(const struct btf *btf, const char *name);

/* The enum @name, or 0 if there are several. A module's own hides the kernel's. */
u32 btf_only_enum(const struct btf *btf, const char *name);

/* Whether @id is a typedef of @name, at any depth. */
bool btf_is_typedef(const struct btf *btf, u32 id, const char *name);

/* The name of the constant @index of the enum @id, or NULL past the last or for another type. */
const char *btf_constant(const struct btf *btf, u32 id, u32 index, s64 *value);

/* False if no enum has the constant @name, or if two enums give it different values. */
bool btf_enumerator(const struct btf *btf, const char *name, s64 *value);

#endif
