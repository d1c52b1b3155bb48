// SPDX-License-Identifier: GPL-2.0
/* BTF gives the size of a dynamic array's items, where the format has only a type's name. */
#include <linux/btf.h>

#include "capture/events/kernel-names.h"

#undef ARRAY_SIZE
#undef __printf
#include <kselftest_harness.h>

/* Each name takes eight bytes of the strings, so that its offset is its number times eight. */
static const char names[][8] = { "", "short", "delta_t", "mode", "node_t", "char", "text_t", "u8" };

#define TYPE(name, kind, size_or_type) 8 * (name), (kind) << 24, (size_or_type)

static const u32 types[] = {
	TYPE(1, BTF_KIND_INT, 2),
	BTF_INT_SIGNED << 24 | 16,
	TYPE(2, BTF_KIND_TYPEDEF, 1),
	TYPE(3, BTF_KIND_ENUM, 4),
	TYPE(0, BTF_KIND_PTR, 1),
	TYPE(4, BTF_KIND_TYPEDEF, 4),
	TYPE(5, BTF_KIND_INT, 1),
	8,
	TYPE(6, BTF_KIND_TYPEDEF, 6),
	/* No name that formats know by themselves is looked up. */
	TYPE(7, BTF_KIND_TYPEDEF, 1),
};

/* The size of an item of @type, or 0 if the array is only bytes. */
static int item_size(const char *type)
{
	struct btf_header header = { BTF_MAGIC,
				     BTF_VERSION,
				     .hdr_len = sizeof(header),
				     .type_len = sizeof(types),
				     .str_off = sizeof(types),
				     .str_len = sizeof(names) };
	struct kernel_types kernel = { .has_kernel = true, .has_modules = true };
	struct buffer data = {}, text = {};
	struct event_format *format;
	int size;

	buffer_add(&data, &header, sizeof(header));
	buffer_add(&data, types, sizeof(types));
	buffer_add(&data, names, sizeof(names));
	kernel.kernel = btf_parse(data.items, data.len, NULL);
	buffer_printf(
		&text,
		"name: one\nID: 1\nformat:\n\tfield:__data_loc %s[] items;\toffset:8;\tsize:4;\tsigned:0;\n\nprint fmt: \"\"\n",
		type);
	format_resolve_names(&text, &kernel);
	format = format_parse("demo", text.items, text.len, false, sizeof(long));
	size = format->fields.items->kind == FIELD_ARRAY ? format->fields.items->item_size : 0;
	format_free(format);
	kernel_types_free(&kernel);
	vec_free(&text);
	return size;
}

TEST(a_typedef_or_an_enum_has_the_size_that_btf_gives)
{
	EXPECT_EQ(item_size("delta_t"), 2);
	EXPECT_EQ(item_size("enum mode"), 4);
	EXPECT_EQ(item_size("node_t"), 8);
}

TEST(other_types_stay_as_they_are)
{
	EXPECT_EQ(item_size("unsigned long long"), 8);
	EXPECT_EQ(item_size("u8"), 0);
	EXPECT_EQ(item_size("text_t"), 0);
	EXPECT_EQ(item_size("unknown_t"), 0);
}

TEST_HARNESS_MAIN
