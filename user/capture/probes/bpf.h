/* SPDX-License-Identifier: GPL-2.0 */
/* Assembling and loading the BPF programs of probes, which need no compiler and no library. */
#ifndef PROFRING_CAPTURE_PROBES_BPF_H
#define PROFRING_CAPTURE_PROBES_BPF_H

#include <linux/bpf.h>

#include "base/vec.h"

/* A program keeps its struct pt_regs in a register that lasts across calls of helpers. */
enum {
	CONTEXT = BPF_REG_6,
	STACK = BPF_REG_10
};

/* The offset in struct pt_regs of a register that is named as in tracefs, such as "%sp"; or -1. */
int register_offset(const char *name, size_t len);

struct assembly {
	VEC(struct bpf_insn) code;
	/* Some jump goes further than an instruction can say. */
	bool too_long;
};

static inline void emit(struct assembly *out, u8 code, u8 to, u8 from, int offset, s32 constant)
{
	vec_push(&out->code, { code, to, from, (__s16)offset, constant });
}

static inline void set(struct assembly *out, u8 to, s32 constant)
{
	emit(out, BPF_ALU64 | BPF_MOV | BPF_K, to, 0, 0, constant);
}

/* With BPF_PSEUDO_MAP_FD for @meaning, @constant is the descriptor of a map. */
static inline void set_wide(struct assembly *out, u8 to, u8 meaning, u64 constant)
{
	emit(out, BPF_LD | BPF_DW, to, meaning, 0, (s32)(constant & U32_MAX));
	emit(out, 0, 0, 0, 0, (s32)(constant >> 32));
}

static inline void operate(struct assembly *out, u8 operation, u8 on, s32 constant)
{
	emit(out, BPF_ALU64 | operation | BPF_K, on, 0, 0, constant);
}

static inline void combine(struct assembly *out, u8 operation, u8 on, u8 with)
{
	emit(out, BPF_ALU64 | operation | BPF_X, on, with, 0, 0);
}

static inline void set_sum(struct assembly *out, u8 to, u8 from, s32 constant)
{
	combine(out, BPF_MOV, to, from);
	if (constant)
		operate(out, BPF_ADD, to, constant);
}

static inline void load(struct assembly *out, u8 to, u8 base, int offset)
{
	emit(out, BPF_LDX | BPF_MEM | BPF_DW, to, base, offset, 0);
}

static inline void load_register(struct assembly *out, u8 to, const char *name)
{
	load(out, to, CONTEXT, register_offset(name, strlen(name)));
}

static inline void store(struct assembly *out, int offset, u8 from)
{
	emit(out, BPF_STX | BPF_MEM | BPF_DW, STACK, from, offset, 0);
}

static inline void call(struct assembly *out, int helper)
{
	emit(out, BPF_JMP | BPF_CALL, 0, 0, 0, helper);
}

/* Each of these three jumps to where land() is then called with its result. */
static inline size_t jump_if(struct assembly *out, u8 condition, u8 left, s32 right)
{
	emit(out, BPF_JMP | condition | BPF_K, left, 0, 0, right);
	return out->code.len - 1;
}

static inline size_t jump_if_registers(struct assembly *out, u8 condition, u8 left, u8 right)
{
	emit(out, BPF_JMP | condition | BPF_X, left, right, 0, 0);
	return out->code.len - 1;
}

static inline size_t jump(struct assembly *out)
{
	return jump_if(out, BPF_JA, 0, 0);
}

/* Makes the jump at @from go to the instruction at @to. */
static inline void aim(struct assembly *out, size_t from, size_t to)
{
	s64 distance = (s64)(to - from - 1);

	out->code.items[from].off = (__s16)distance;
	out->too_long |= distance != (__s16)distance;
}

static inline void land(struct assembly *out, size_t from)
{
	aim(out, from, out->code.len);
}

/* The kernel makes the probe's record only if every program of the event finishes with @record. */
static inline void finish(struct assembly *out, bool record)
{
	set(out, BPF_REG_0, record);
	emit(out, BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
}

static inline void finish_unless(struct assembly *out, u8 condition, u8 left, s32 right,
				 bool record)
{
	size_t passed = jump_if(out, condition, left, right);

	finish(out, record);
	land(out, passed);
}

/* Each of these returns a descriptor or 0, or else a negative errno. */
int bpf_command(enum bpf_cmd command, union bpf_attr *attr);
int bpf_new_map(enum bpf_map_type type, u32 key_size, u32 value_size, u32 entries, u32 flags);
int bpf_new_program(const struct assembly *assembly, const char *name, u32 flags);
int bpf_get_info(int fd, void *info, size_t size);

/* How often @program, which may be -1, was not run as another was running. Linux 6.7 counts that. */
u64 bpf_misses(int program);

#endif
