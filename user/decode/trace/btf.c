// SPDX-License-Identifier: GPL-2.0
/*
 * Reads BTF, as the kernel's Documentation/bpf/btf.rst describes it. Each type is three words (name,
 * info, and a size or a type), then words that depend on its kind.
 */
#include "decode/trace/btf.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/buffer.h"

#define MAGIC 0xeb9f
/* Bounds on what a cycle of types can cost. */
#define MAX_DEPTH 32
#define MAX_MEMBERS_SEEN 100000

/* The C library's headers may be older than the kernel, and so lack the later kinds. */
enum kind {
	KIND_INT = 1,
	KIND_PTR,
	KIND_ARRAY,
	KIND_STRUCT,
	KIND_UNION,
	KIND_ENUM,
	KIND_FWD,
	KIND_TYPEDEF,
	KIND_VOLATILE,
	KIND_CONST,
	KIND_RESTRICT,
	KIND_FUNC,
	KIND_FUNC_PROTO,
	KIND_VAR,
	KIND_DATASEC,
	KIND_FLOAT,
	KIND_DECL_TAG,
	KIND_TYPE_TAG,
	KIND_ENUM64,
	NR_KINDS,
};

/* The words after a type's first three: some once, and some for each of its items. */
static const struct {
	u8 once, each;
} trailers[NR_KINDS] = {
	[KIND_INT] = { 1, 0 },	  [KIND_ARRAY] = { 3, 0 },   [KIND_STRUCT] = { 0, 3 },
	[KIND_UNION] = { 0, 3 },  [KIND_ENUM] = { 0, 2 },    [KIND_FUNC_PROTO] = { 0, 2 },
	[KIND_VAR] = { 1, 0 },	  [KIND_DATASEC] = { 0, 3 }, [KIND_DECL_TAG] = { 1, 0 },
	[KIND_ENUM64] = { 0, 3 },
};

struct header {
	u16 magic;
	u8 version, flags;
	u32 size, types_offset, types_size, strings_offset, strings_size;
};

struct type {
	u32 name, info, size_or_type, words[];
};

struct btf {
	const struct btf *base;
	void *data;
	VEC(const struct type *) types;
	const char *strings;
	/* A module's ids and string offsets begin where the kernel's end. */
	u32 first_id, first_string, strings_size;
};

static enum kind kind_of(const struct type *type)
{
	return type->info >> 24 & 0x1f;
}

static u32 nr_items(const struct type *type)
{
	return type->info & 0xffff;
}

static bool kind_flag(const struct type *type)
{
	return type->info >> 31;
}

static const u32 *item_of(const struct type *type, size_t index)
{
	return type->words + index * trailers[kind_of(type)].each;
}

static const struct type *type_of(const struct btf *btf, u32 id)
{
	static const struct type none;

	if (id < btf->first_id)
		return btf->base ? type_of(btf->base, id) : &none;
	return id - btf->first_id < btf->types.len ? btf->types.items[id - btf->first_id] : &none;
}

static const char *string_at(const struct btf *btf, u32 offset)
{
	if (offset < btf->first_string)
		return string_at(btf->base, offset);
	offset -= btf->first_string;
	return offset < btf->strings_size ? btf->strings + offset : "";
}

static bool index_types(struct btf *btf, const u32 *words, size_t left)
{
	while (left >= 3) {
		const struct type *type = (const struct type *)words;
		enum kind kind = kind_of(type);
		size_t size;

		if (!kind || kind >= NR_KINDS)
			return false;
		size = 3 + trailers[kind].once + (size_t)trailers[kind].each * nr_items(type);
		if (size > left)
			return false;
		vec_push(&btf->types, type);
		words += size;
		left -= size;
	}
	return !left;
}

static bool take_sections(struct btf *btf, size_t size)
{
	const struct header *header = btf->data;
	const char *body;

	if (size < sizeof(*header) || header->magic != MAGIC || header->size > size)
		return false;
	body = (const char *)btf->data + header->size;
	size -= header->size;
	if ((u64)header->types_offset + header->types_size > size ||
	    (u64)header->strings_offset + header->strings_size > size ||
	    (header->size | header->types_offset) % sizeof(u32))
		return false;
	btf->strings = body + header->strings_offset;
	btf->strings_size = header->strings_size;
	return (!btf->strings_size || !btf->strings[btf->strings_size - 1]) &&
	       index_types(btf, (const u32 *)(body + header->types_offset),
			   header->types_size / sizeof(u32));
}

struct btf *btf_parse(void *data, size_t size, const struct btf *base)
{
	struct btf *btf = xcalloc(1, sizeof(*btf));

	btf->data = data;
	btf->base = base;
	btf->first_id = base ? base->first_id + base->types.len : 1;
	btf->first_string = base ? base->first_string + base->strings_size : 0;
	if (take_sections(btf, size))
		return btf;
	btf_free(btf);
	return NULL;
}

struct btf *btf_load(const char *name, const struct btf *base)
{
	struct buffer file = {};
	char path[128];
	ssize_t got;
	int fd;

	snprintf(path, sizeof(path), "/sys/kernel/btf/%s", name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return NULL;
	do {
		vec_reserve(&file, 1 << 16);
		got = read(fd, file.items + file.len, file.room - file.len);
		file.len += got > 0 ? got : 0;
	} while (got > 0);
	close(fd);
	return btf_parse(file.items, file.len, base);
}

void btf_free(struct btf *btf)
{
	if (!btf)
		return;
	vec_free(&btf->types);
	free(btf->data);
	free(btf);
}

static bool is_alias(enum kind kind)
{
	return (kind >= KIND_TYPEDEF && kind <= KIND_RESTRICT) || kind == KIND_TYPE_TAG;
}

static const struct type *bare_type(const struct btf *btf, u32 id)
{
	const struct type *type = type_of(btf, id);

	for (int depth = 0; depth < MAX_DEPTH && is_alias(kind_of(type)); depth++)
		type = type_of(btf, type->size_or_type);
	return type;
}

static struct btf_layout layout_of(const struct btf *btf, u32 id, int depth)
{
	enum {
		INT_SIGNED = 1 << 24,
		INT_BOOL = 4 << 24
	};
	const struct type *type = bare_type(btf, depth < MAX_DEPTH ? id : 0);
	u32 size = type->size_or_type;

	switch (kind_of(type)) {
	case KIND_INT:
		return (struct btf_layout){ type->words[0] & INT_BOOL ? BTF_BOOL : BTF_INTEGER,
					    size, .is_signed = type->words[0] & INT_SIGNED,
					    .is_char =
						    !strcmp(string_at(btf, type->name), "char") };
	case KIND_ENUM:
	case KIND_ENUM64:
		return (struct btf_layout){ BTF_INTEGER, size, .is_signed = kind_flag(type) };
	case KIND_PTR:
		return (struct btf_layout){ BTF_POINTER, sizeof(u64), .target = size };
	case KIND_ARRAY:
		size = layout_of(btf, type->words[0], depth + 1).size * type->words[2];
		return (struct btf_layout){ BTF_ARRAY, size, .target = type->words[0] };
	case KIND_STRUCT:
	case KIND_UNION:
		return (struct btf_layout){ BTF_STRUCT, .size = size };
	case KIND_FLOAT:
		return (struct btf_layout){ BTF_FLOAT, .size = size };
	default:
		return (struct btf_layout){};
	}
}

const char *btf_name(const struct btf *btf, u32 type)
{
	return string_at(btf, type_of(btf, type)->name);
}

const char *btf_bare_name(const struct btf *btf, u32 type)
{
	return string_at(btf, bare_type(btf, type)->name);
}

struct btf_layout btf_layout(const struct btf *btf, u32 type)
{
	return layout_of(btf, type, 0);
}

u32 btf_function(const struct btf *btf, const char *name)
{
	u32 prototype = 0;

	vec_for_each(each, &btf->types) {
		const struct type *type = *each;

		if (kind_of(type) != KIND_FUNC || strcmp(string_at(btf, type->name), name) != 0)
			continue;
		if (prototype && prototype != type->size_or_type)
			return 0;
		prototype = type->size_or_type;
	}
	return !prototype && btf->base ? btf_function(btf->base, name) : prototype;
}

bool btf_parameter(const struct btf *btf, u32 prototype, u32 index, struct btf_item *parameter)
{
	const struct type *type = type_of(btf, prototype);
	const u32 *item;

	if (kind_of(type) != KIND_FUNC_PROTO || index >= nr_items(type))
		return false;
	item = item_of(type, index);
	*parameter = (struct btf_item){ string_at(btf, item[0]), .type = item[1] };
	/* "..." is a last parameter of the type void. */
	return parameter->type;
}

u32 btf_return_type(const struct btf *btf, u32 prototype)
{
	const struct type *type = type_of(btf, prototype);

	return kind_of(type) == KIND_FUNC_PROTO ? type->size_or_type : 0;
}

static bool find_member(const struct btf *btf, u32 id, const char *name, struct btf_item *member,
			int depth, u32 *seen)
{
	const struct type *type = bare_type(btf, id);

	if (depth == MAX_DEPTH || (kind_of(type) != KIND_STRUCT && kind_of(type) != KIND_UNION))
		return false;
	for (u32 i = 0; i < nr_items(type) && ++*seen < MAX_MEMBERS_SEEN; i++) {
		const u32 *item = item_of(type, i);
		struct btf_item own = { string_at(btf, item[0]), item[1], .bit_offset = item[2] };

		if (kind_flag(type)) {
			own.bits = own.bit_offset >> 24;
			own.bit_offset &= 0xffffff;
		}
		if (*own.name && !strcmp(own.name, name)) {
			*member = own;
			return true;
		}
		if (!*own.name && find_member(btf, own.type, name, member, depth + 1, seen)) {
			member->bit_offset += own.bit_offset;
			return true;
		}
	}
	return false;
}

bool btf_member(const struct btf *btf, u32 type, const char *name, struct btf_item *member)
{
	u32 seen = 0;

	return find_member(btf, type, name, member, 0, &seen);
}

u32 btf_named_type(const struct btf *btf, const char *name)
{
	vec_for_each(each, &btf->types) {
		enum kind kind = kind_of(*each);

		if ((kind == KIND_TYPEDEF || kind == KIND_ENUM || kind == KIND_ENUM64) &&
		    !strcmp(string_at(btf, (*each)->name), name))
			return btf->first_id + (u32)(each - btf->types.items);
	}
	return 0;
}

u32 btf_only_enum(const struct btf *btf, const char *name)
{
	u32 found = 0;

	for (; btf && !found; btf = btf->base) {
		vec_for_each(each, &btf->types) {
			if ((kind_of(*each) != KIND_ENUM && kind_of(*each) != KIND_ENUM64) ||
			    !nr_items(*each) || strcmp(string_at(btf, (*each)->name), name) != 0)
				continue;
			if (found)
				return 0;
			found = btf->first_id + (u32)(each - btf->types.items);
		}
	}
	return found;
}

bool btf_is_typedef(const struct btf *btf, u32 id, const char *name)
{
	const struct type *type = type_of(btf, id);

	for (int depth = 0; depth < MAX_DEPTH && is_alias(kind_of(type)); depth++) {
		if (!strcmp(string_at(btf, type->name), name))
			return true;
		type = type_of(btf, type->size_or_type);
	}
	return false;
}

static s64 enumerator_value(const struct type *type, const u32 *item)
{
	if (kind_of(type) == KIND_ENUM64)
		return (s64)((u64)item[2] << 32 | item[1]);
	return kind_flag(type) ? (s64)(s32)item[1] : (s64)item[1];
}

const char *btf_constant(const struct btf *btf, u32 id, u32 index, s64 *value)
{
	const struct type *type = bare_type(btf, id);

	if ((kind_of(type) != KIND_ENUM && kind_of(type) != KIND_ENUM64) || index >= nr_items(type))
		return NULL;
	*value = enumerator_value(type, item_of(type, index));
	return string_at(btf, *item_of(type, index));
}

bool btf_enumerator(const struct btf *btf, const char *name, s64 *value)
{
	bool found = false;

	vec_for_each(each, &btf->types) {
		const struct type *type = *each;

		if (kind_of(type) != KIND_ENUM && kind_of(type) != KIND_ENUM64)
			continue;
		for (u32 i = 0; i < nr_items(type); i++) {
			const u32 *item = item_of(type, i);

			if (strcmp(string_at(btf, item[0]), name) != 0)
				continue;
			if (found && *value != enumerator_value(type, item))
				return false;
			*value = enumerator_value(type, item);
			found = true;
		}
	}
	return found || (btf->base && btf_enumerator(btf->base, name, value));
}
