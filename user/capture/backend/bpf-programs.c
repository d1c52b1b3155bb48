// SPDX-License-Identifier: GPL-2.0
/* KSYMBOL records for the BPF programs that were loaded before the kernel began to report. */
#include <unistd.h>

#include "capture/backend/synthesize.h"
#include "capture/probes/bpf.h"
#include "decode/trace/btf.h"

/* The kernel's limit on a program's functions. */
#define MAX_FUNCTIONS 256

struct program {
	struct bpf_prog_info info;
	u64 starts[MAX_FUNCTIONS];
	u32 lens[MAX_FUNCTIONS];
	u8 tags[MAX_FUNCTIONS][BPF_TAG_SIZE];
	struct bpf_func_info functions[MAX_FUNCTIONS];
	/* The program's BTF, if it has any. */
	struct btf *types;
};

/* @open is the command that gives a descriptor for @id. */
static bool get_info(enum bpf_cmd open, u32 id, void *info, size_t size)
{
	union bpf_attr attr;
	int fd, ret;

	memset(&attr, 0, sizeof(attr));
	attr.prog_id = id;
	fd = bpf_command(open, &attr);
	if (fd < 0)
		return false;
	ret = bpf_get_info(fd, info, size);
	close(fd);
	return !ret;
}

/* NULL for a program that has no types. */
static struct btf *get_types(u32 id)
{
	struct bpf_btf_info info = {};
	u32 size;
	void *data;

	if (!id || !get_info(BPF_BTF_GET_FD_BY_ID, id, &info, sizeof(info)))
		return NULL;
	size = info.btf_size;
	data = xcalloc(size, 1);
	info = (struct bpf_btf_info){ .btf = (uintptr_t)data, .btf_size = size };
	get_info(BPF_BTF_GET_FD_BY_ID, id, &info, sizeof(info));
	return btf_parse(data, size, NULL);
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
	btf_free(program->types);
	program->types = get_types(program->info.btf_id);
	return true;
}

/* The name that kallsyms has. */
static void name_function(const struct program *program, u32 i, struct buffer *name)
{
	const char *own = program->info.name;

	if (program->types && i < program->info.nr_func_info)
		own = btf_name(program->types, program->functions[i].type_id);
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
	for (; !bpf_command(BPF_PROG_GET_NEXT_ID, &next); next.start_id = next.next_id) {
		if (!get_program(next.next_id, program))
			continue;
		for (u32 i = 0; i < min(program->info.nr_jited_ksyms, MAX_FUNCTIONS); i++) {
			name_function(program, i, &name);
			synthesize_bpf_function(synthesizer, program->starts[i], program->lens[i],
						buffer_text(&name));
		}
	}
	btf_free(program->types);
	vec_free(&name);
	free(program);
}
