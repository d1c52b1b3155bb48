// SPDX-License-Identifier: GPL-2.0
/* KSYMBOL records for the BPF programs that were loaded before the kernel began to report. */
#include <linux/bpf.h>
#include <linux/btf.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "capture/backend/synthesize.h"

/* The kernel's limit on a program's functions. */
#define MAX_FUNCTIONS 256

struct program {
	struct bpf_prog_info info;
	u64 starts[MAX_FUNCTIONS];
	u32 lens[MAX_FUNCTIONS];
	u8 tags[MAX_FUNCTIONS][BPF_TAG_SIZE];
	struct bpf_func_info functions[MAX_FUNCTIONS];
	/* The program's BTF, if it has any. */
	struct buffer types;
};

static int bpf(enum bpf_cmd command, union bpf_attr *attr)
{
	return (int)syscall(SYS_bpf, command, attr, sizeof(*attr));
}

/* @open is the command that gives a descriptor for @id. */
static bool get_info(enum bpf_cmd open, u32 id, void *info, size_t size)
{
	union bpf_attr attr;
	int fd, ret;

	memset(&attr, 0, sizeof(attr));
	attr.prog_id = id;
	fd = bpf(open, &attr);
	if (fd < 0)
		return false;
	attr.info.bpf_fd = fd;
	attr.info.info_len = size;
	attr.info.info = (uintptr_t)info;
	ret = bpf(BPF_OBJ_GET_INFO_BY_FD, &attr);
	close(fd);
	return !ret;
}

static void get_types(u32 id, struct buffer *types)
{
	struct bpf_btf_info info = {};

	types->len = 0;
	if (!id || !get_info(BPF_BTF_GET_FD_BY_ID, id, &info, sizeof(info)))
		return;
	vec_reserve(types, info.btf_size);
	info = (struct bpf_btf_info){ .btf = (uintptr_t)types->items, .btf_size = info.btf_size };
	if (get_info(BPF_BTF_GET_FD_BY_ID, id, &info, sizeof(info)))
		types->len = info.btf_size;
}

/* How many 32-bit words follow a type, or -1 for a kind that is newer than this. */
static int type_words(const struct btf_type *type)
{
	/* By kind: the words that every type has, and those for each of its members. */
	static const u8 fixed[20] = { [1] = 1, [3] = 3, [14] = 1, [17] = 1 };
	static const u8 each[20] = { [4] = 3, [5] = 3, [6] = 2, [13] = 2, [15] = 3, [19] = 3 };
	u32 kind = BTF_INFO_KIND(type->info);

	return kind < ARRAY_SIZE(fixed) ?
		       fixed[kind] + each[kind] * (int)BTF_INFO_VLEN(type->info) :
		       -1;
}

/* The kernel has verified @types, and @id against them. NULL if the name cannot be had. */
static const char *type_name(const struct buffer *types, u32 id)
{
	const struct btf_header *header = (const void *)types->items;
	const struct btf_type *type;
	const char *body;

	if (!types->len || !id)
		return NULL;
	body = types->items + header->hdr_len;
	for (type = (const void *)(body + header->type_off); --id;) {
		if (type_words(type) < 0)
			return NULL;
		type = (const void *)((const u32 *)(type + 1) + type_words(type));
	}
	return body + header->str_off + type->name_off;
}

static bool get_program(u32 id, struct program *program)
{
	program->info = (struct bpf_prog_info){
		.nr_jited_ksyms = MAX_FUNCTIONS,
		.jited_ksyms = (uintptr_t)program->starts,
		.nr_jited_func_lens = MAX_FUNCTIONS,
		.jited_func_lens = (uintptr_t)program->lens,
		.nr_prog_tags = MAX_FUNCTIONS,
		.prog_tags = (uintptr_t)program->tags,
		.nr_func_info = MAX_FUNCTIONS,
		.func_info_rec_size = sizeof(struct bpf_func_info),
		.func_info = (uintptr_t)program->functions,
	};
	/* The kernel clears the pointer where it hides its addresses. */
	if (!get_info(BPF_PROG_GET_FD_BY_ID, id, &program->info, sizeof(program->info)) ||
	    !program->info.jited_ksyms || !program->info.jited_prog_len)
		return false;
	get_types(program->info.btf_id, &program->types);
	return true;
}

/* The name that kallsyms has. */
static void name_function(const struct program *program, u32 i, struct buffer *name)
{
	const char *own = NULL;

	if (i < program->info.nr_func_info)
		own = type_name(&program->types, program->functions[i].type_id);
	own = own ?: program->info.name;
	name->len = 0;
	buffer_puts(name, "bpf_prog_");
	for (int byte = 0; byte < BPF_TAG_SIZE; byte++)
		buffer_printf(name, "%02x", program->tags[i][byte]);
	buffer_printf(name, "%s%s", *own ? "_" : "", own);
}

void synthesize_bpf_programs(const struct synthesizer *synthesizer)
{
	struct program *program = xcalloc(1, sizeof(*program));
	struct buffer name = {};
	union bpf_attr next;

	memset(&next, 0, sizeof(next));
	for (; !bpf(BPF_PROG_GET_NEXT_ID, &next); next.start_id = next.next_id) {
		if (!get_program(next.next_id, program))
			continue;
		for (u32 i = 0; i < min(program->info.nr_jited_ksyms, MAX_FUNCTIONS); i++) {
			name_function(program, i, &name);
			synthesize_bpf_function(synthesizer, program->starts[i], program->lens[i],
						buffer_text(&name));
		}
	}
	vec_free(&program->types);
	vec_free(&name);
	free(program);
}
