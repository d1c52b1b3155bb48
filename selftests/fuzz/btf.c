// SPDX-License-Identifier: GPL-2.0
/* An input is BTF, read as the kernel's and then again as a module's on top of that. */
#include "decode/trace/btf.h"

#include "base/alloc.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void ask(const struct btf *btf)
{
	struct btf_item item;
	s64 value;

	btf_enumerator(btf, "a", &value);
	btf_function(btf, "a");
	for (u32 id = 0; id < 64; id++) {
		btf_layout(btf, btf_return_type(btf, id));
		btf_layout(btf, btf_layout(btf, id).target);
		btf_name(btf, id);
		btf_member(btf, id, "a", &item);
		for (u32 i = 0; btf_parameter(btf, id, i, &item); i++)
			btf_layout(btf, item.type);
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct btf *kernel = btf_parse(xmemdup(data, size), size, NULL), *module;

	if (!kernel)
		return 0;
	ask(kernel);
	module = btf_parse(xmemdup(data, size), size, kernel);
	ask(module);
	btf_free(module);
	btf_free(kernel);
	return 0;
}
