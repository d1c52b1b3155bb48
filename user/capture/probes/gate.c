// SPDX-License-Identifier: GPL-2.0
/* Assembling and loading the BPF programs of a probe, which share one table of notes. */
#include "capture/probes/gate.h"

#include <linux/bpf.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "capture/probes/arguments.h"

/* Past this many calls under way, the table forgets the oldest, such as those left by longjmp(). */
#define MAX_NOTES 65536
/* A probe on a function of the kernel lies within this many bytes of its start. */
#define ENTRY_SIZE 16

/* In words of struct pt_regs. */
#ifdef __aarch64__
enum {
	GOROUTINE = 28,
	LINK_REGISTER = 30,
	STACK_POINTER = 31,
	INSTRUCTION_POINTER = 32
};
#else
enum {
	GOROUTINE = 1,
	INSTRUCTION_POINTER = 16,
	STACK_POINTER = 19
};
#endif

/* The key of a note is three words at the top of the program's stack, and its value is below. */
enum {
	CALLER = -32,
	KEY_OWNER = -24,
	KEY_FRAME = -16,
	KEY_GOROUTINE = -8,
	KEY_SIZE = 24
};

/* The registers that last across calls of helpers. */
enum {
	CONTEXT = BPF_REG_6,
	MISSES = BPF_REG_7,
	STACK = BPF_REG_10
};

struct assembly {
	VEC(struct bpf_insn) code;
	int table;
};

static void emit(struct assembly *out, u8 code, u8 to, u8 from, int offset, s32 constant)
{
	vec_push(&out->code, { code, to, from, (__s16)offset, constant });
}

static void set(struct assembly *out, u8 to, s32 constant)
{
	emit(out, BPF_ALU64 | BPF_MOV | BPF_K, to, 0, 0, constant);
}

static void set_wide(struct assembly *out, u8 to, u8 meaning, u64 constant)
{
	emit(out, BPF_LD | BPF_DW, to, meaning, 0, (s32)constant);
	emit(out, 0, 0, 0, 0, (s32)(constant >> 32));
}

static void set_sum(struct assembly *out, u8 to, u8 from, s32 constant)
{
	emit(out, BPF_ALU64 | BPF_MOV | BPF_X, to, from, 0, 0);
	emit(out, BPF_ALU64 | BPF_ADD, to, 0, 0, constant);
}

static void load(struct assembly *out, u8 to, u8 base, int offset)
{
	emit(out, BPF_LDX | BPF_MEM | BPF_DW, to, base, offset, 0);
}

static void store(struct assembly *out, int offset, u8 from)
{
	emit(out, BPF_STX | BPF_MEM | BPF_DW, STACK, from, offset, 0);
}

static void call(struct assembly *out, enum bpf_func_id helper)
{
	emit(out, BPF_JMP | BPF_CALL, 0, 0, 0, helper);
}

static void finish(struct assembly *out, bool record)
{
	set(out, BPF_REG_0, record);
	emit(out, BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
}

static void key_of_thread(struct assembly *out)
{
	call(out, BPF_FUNC_get_current_task);
	store(out, KEY_OWNER, BPF_REG_0);
	set(out, BPF_REG_0, 0);
	store(out, KEY_FRAME, BPF_REG_0);
	store(out, KEY_GOROUTINE, BPF_REG_0);
}

/* The owner is the process, as a coroutine may return on another thread. */
static void key_of_frame(struct assembly *out, int popped)
{
	call(out, BPF_FUNC_get_current_pid_tgid);
	emit(out, BPF_ALU64 | BPF_RSH | BPF_K, BPF_REG_0, 0, 0, 32);
	store(out, KEY_OWNER, BPF_REG_0);
	load(out, BPF_REG_0, CONTEXT, 8 * STACK_POINTER);
	emit(out, BPF_ALU64 | BPF_SUB | BPF_K, BPF_REG_0, 0, 0, popped);
	store(out, KEY_FRAME, BPF_REG_0);
	set(out, BPF_REG_0, 0);
	store(out, KEY_GOROUTINE, BPF_REG_0);
}

/* After key_of_frame(): the frame becomes a distance from the top of the goroutine's stack. */
static void key_of_goroutine(struct assembly *out)
{
	load(out, BPF_REG_3, CONTEXT, 8 * GOROUTINE);
	store(out, KEY_GOROUTINE, BPF_REG_3);
	emit(out, BPF_ALU64 | BPF_ADD, BPF_REG_3, 0, 0, 8);
	set_sum(out, BPF_REG_1, STACK, KEY_FRAME);
	set(out, BPF_REG_2, 8);
	call(out, BPF_FUNC_probe_read_user);
	load(out, BPF_REG_0, STACK, KEY_FRAME);
	load(out, BPF_REG_1, CONTEXT, 8 * STACK_POINTER);
	emit(out, BPF_ALU64 | BPF_SUB | BPF_X, BPF_REG_0, BPF_REG_1, 0, 0);
	store(out, KEY_FRAME, BPF_REG_0);
}

/*
 * The low half of the return address, which pointer authentication leaves alone. It stays 0 if
 * the stack's page is not in memory.
 */
static void read_caller(struct assembly *out)
{
#ifdef __aarch64__
	load(out, BPF_REG_0, CONTEXT, 8 * LINK_REGISTER);
	emit(out, BPF_ALU | BPF_MOV | BPF_X, BPF_REG_0, BPF_REG_0, 0, 0);
	store(out, CALLER, BPF_REG_0);
#else
	set_sum(out, BPF_REG_1, STACK, CALLER);
	set(out, BPF_REG_2, sizeof(u32));
	load(out, BPF_REG_3, CONTEXT, 8 * STACK_POINTER);
	call(out, BPF_FUNC_probe_read_user);
#endif
}

static void name_note(struct assembly *out)
{
	set_wide(out, BPF_REG_1, BPF_PSEUDO_MAP_FD, out->table);
	set_sum(out, BPF_REG_2, STACK, KEY_OWNER);
}

static void add_note(struct assembly *out)
{
	name_note(out);
	set_sum(out, BPF_REG_3, STACK, CALLER);
	set(out, BPF_REG_4, BPF_ANY);
	call(out, BPF_FUNC_map_update_elem);
}

/* Leaves 0 in the first register if there was such a note. */
static void take_note(struct assembly *out)
{
	name_note(out);
	call(out, BPF_FUNC_map_delete_elem);
}

static void finish_if_taken(struct assembly *out, bool record)
{
	emit(out, BPF_JMP | BPF_JNE | BPF_K, BPF_REG_0, 0, 2, 0);
	finish(out, record);
}

static void drop_reentry(struct assembly *out, const struct addresses *only)
{
	size_t skip;

	/* Five instructions test each address, and a match jumps over the rest and the skip. */
	for (size_t i = 0; i < only->len; i++) {
		load(out, BPF_REG_0, CONTEXT, 8 * INSTRUCTION_POINTER);
		set_wide(out, BPF_REG_1, 0, only->items[i]);
		emit(out, BPF_ALU64 | BPF_SUB | BPF_X, BPF_REG_0, BPF_REG_1, 0, 0);
		emit(out, BPF_JMP | BPF_JLT | BPF_K, BPF_REG_0, 0,
		     (int)(5 * (only->len - 1 - i) + 1), ENTRY_SIZE);
	}
	skip = out->code.len;
	if (only->len)
		emit(out, BPF_JMP | BPF_JA, 0, 0, 0, 0);
	key_of_thread(out);
	take_note(out);
	finish_if_taken(out, false);
	if (only->len)
		out->code.items[skip].off = (__s16)(out->code.len - skip - 1);
}

/* Assembly in a Go program may use the goroutine's register, so a frame is noted in both ways. */
static void note_frame(struct assembly *out, bool go)
{
	key_of_frame(out, 0);
	add_note(out);
	if (go) {
		key_of_goroutine(out);
		add_note(out);
	}
}

/* A call that longjmp() or an exception has left keeps its note, and a later call has its frame. */
static void drop_other_caller(struct assembly *out)
{
	key_of_frame(out, 0);
	name_note(out);
	call(out, BPF_FUNC_map_lookup_elem);
	/* Each jump leads past the two instructions of finish(). */
	emit(out, BPF_JMP | BPF_JEQ | BPF_K, BPF_REG_0, 0, 7, 0);
	load(out, BPF_REG_0, BPF_REG_0, 0);
	load(out, BPF_REG_1, STACK, CALLER);
	emit(out, BPF_JMP | BPF_JEQ | BPF_K, BPF_REG_0, 0, 4, 0);
	emit(out, BPF_JMP | BPF_JEQ | BPF_K, BPF_REG_1, 0, 3, 0);
	emit(out, BPF_JMP | BPF_JEQ | BPF_X, BPF_REG_0, BPF_REG_1, 2, 0);
	finish(out, false);
}

static void pass_noted_frame(struct assembly *out, bool go, int popped)
{
	key_of_frame(out, popped);
	take_note(out);
	if (go) {
		set_sum(out, MISSES, BPF_REG_0, 0);
		key_of_goroutine(out);
		take_note(out);
		emit(out, BPF_ALU64 | BPF_AND | BPF_X, BPF_REG_0, MISSES, 0, 0);
	}
	finish_if_taken(out, true);
}

static void assemble(struct assembly *out, const struct placement *placement, enum role role,
		     bool kernel)
{
	bool by_caller = placement->pairs && !kernel && !placement->go;

	out->code.len = 0;
	emit(out, BPF_ALU64 | BPF_MOV | BPF_X, CONTEXT, BPF_REG_1, 0, 0);
	set(out, BPF_REG_0, 0);
	store(out, CALLER, BPF_REG_0);
	if (by_caller && (role == ROLE_ENTRY || role == ROLE_EXIT))
		read_caller(out);
	if (role == ROLE_EXIT) {
		if (by_caller)
			drop_other_caller(out);
		pass_noted_frame(out, placement->go, kernel ? RETURN_POPS : 0);
	} else if (role == ROLE_ENTRY) {
		if (placement->sites[ROLE_REENTRY].len)
			drop_reentry(out, &placement->parts);
		if (placement->pairs)
			note_frame(out, placement->go);
	} else {
		key_of_thread(out);
		(role == ROLE_REENTRY ? add_note : take_note)(out);
	}
	finish(out, role == ROLE_ENTRY);
}

bool gate_is_needed(const struct placement *placement, enum role role)
{
	if (!placement->sites[role].len)
		return false;
	if (role == ROLE_EXIT)
		return placement->pairs;
	return placement->pairs || placement->sites[ROLE_REENTRY].len;
}

static int bpf(enum bpf_cmd command, union bpf_attr *attr)
{
	int fd = (int)syscall(SYS_bpf, command, attr, sizeof(*attr));

	return fd < 0 ? -errno : fd;
}

static int new_table(void)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.map_type = BPF_MAP_TYPE_LRU_HASH;
	attr.key_size = KEY_SIZE;
	attr.value_size = sizeof(u64);
	attr.max_entries = MAX_NOTES;
	return bpf(BPF_MAP_CREATE, &attr);
}

static int new_program(const struct assembly *assembly)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = BPF_PROG_TYPE_KPROBE;
	attr.insns = (uintptr_t)assembly->code.items;
	attr.insn_cnt = assembly->code.len;
	attr.license = (uintptr_t) "GPL";
	strcpy(attr.prog_name, "profring_gate");
	return bpf(BPF_PROG_LOAD, &attr);
}

int gate_load(const struct placement *placement, bool kernel, int programs[NR_ROLES])
{
	struct assembly assembly = {};
	struct rlimit locked;
	int ret;

	/* Before Linux 5.11, BPF's memory counts as locked, even for root. */
	getrlimit(RLIMIT_MEMLOCK, &locked);
	setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY });
	ret = assembly.table = new_table();
	for (enum role role = 0; role < NR_ROLES; role++) {
		programs[role] = -1;
		if (ret >= 0 && gate_is_needed(placement, role)) {
			assemble(&assembly, placement, role, kernel);
			ret = programs[role] = new_program(&assembly);
		}
	}
	setrlimit(RLIMIT_MEMLOCK, &locked);
	for (enum role role = 0; ret < 0 && role < NR_ROLES; role++) {
		if (programs[role] >= 0)
			close(programs[role]);
		programs[role] = -1;
	}
	if (assembly.table >= 0)
		close(assembly.table);
	vec_free(&assembly.code);
	return min(ret, 0);
}
