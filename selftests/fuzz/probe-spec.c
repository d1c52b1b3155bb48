// SPDX-License-Identifier: GPL-2.0
/* The text of --field and of a function's name, source and code. No text may add to a definition. */
#include "capture/probes/assignments.h"
#include "capture/probes/field-spec.h"
#include "capture/probes/instructions.h"
#include "capture/probes/names.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void check_field(const char *text)
{
	static struct btf_item file;
	static struct btf *btf;
	struct strings texts = {};
	struct values known = {};
	struct error err;
	struct value value;

	/* Where the running kernel has BTF, "f" is a struct file *. */
	btf = btf ?: btf_load("vmlinux", NULL);
	if (btf && !file.type)
		btf_parameter(btf, btf_function(btf, "vfs_read"), 0, &file);
	vec_push(&known, { .name = "arg1", .place = "%di", .fetched_as = "x64" });
	vec_push(&known, { .name = "a", .fetched_as = "s32" });
	vec_push(&known, { .name = "f",
			   .place = "%si",
			   .fetched_as = "x64",
			   .type = btf ? type_from_btf(btf, file.type) : (struct data_type){} });
	if (!field_spec_value(text, &known, &value, &texts, &err) &&
	    (!is_field_name(value.name) || strpbrk(value.fetched_as, " \n#") ||
	     strpbrk(value.place ?: "", " \n#=:") || strpbrk(value.length ?: "", " \n#=:")))
		abort();
	vec_free(&known);
	strings_free(&texts);
}

/* The first line is the pattern, and the rest a symbol. */
static void check_name(char *text)
{
	char *symbol = text, *typed = strsep(&symbol, "\n");
	struct name_pattern pattern;
	enum copy_kind kind;

	name_pattern_init(&pattern, typed);
	free(name_pattern_match(&pattern, symbol ?: typed, &kind));
	free(name_pattern_near(&pattern, symbol ?: typed));
	is_outer_variant(typed, symbol ?: typed);
	name_pattern_free(&pattern);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *text = xstrndup((const char *)data, min(size, 256U));
	struct instructions code = {};

	check_field(text);
	text_may_assign(text, "n");
	check_name(text);
	decode_x86_64(&code, data, size, 0);
	if (code.len && vec_last(&code)->addr + vec_last(&code)->size > size)
		abort();
	decode_arm64(&code, data, size, 0);
	vec_free(&code);
	free(text);
	return 0;
}
