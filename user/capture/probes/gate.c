// SPDX-License-Identifier: GPL-2.0
/* Assembling and loading the BPF programs of a probe, which share one table of notes. */
#include "capture/probes/gate.h"

#include <unistd.h>

#include "capture/probes/fetcher.h"
#include "capture/probes/gate-notes.h"

/* Past this many calls under way, the table forgets the oldest, such as those left by longjmp(). */
#define MAX_NOTES 65536

/* The module's times are within this many nanoseconds of BPF's clock. */
#define CLOCK_SKEW 1000
/* Spreads the addresses of entries, so that no two make one key with their frames. */
#define KEY_FACTOR 0x61c88647

/* A note's CALLER is the low half of the return address, and its STATE has these bits. */
enum {
	/* The call has made a tail jump, and no function has started since. */
	JUMPED = 1 << 0,
	LEFT = 1 << 1,
};

/* Reads @size bytes at the address in the third register. They are 0 if that is not in memory. */
static void read_user(struct assembly *out, int offset, s32 size)
{
	set_sum(out, BPF_REG_1, STACK, offset);
	set(out, BPF_REG_2, size);
	call(out, BPF_FUNC_probe_read_user);
}

/* The owner is the process, as a coroutine may return on another thread. */
static void key_of_frame(struct assembly *out, int popped)
{
	call(out, BPF_FUNC_get_current_pid_tgid);
	operate(out, BPF_RSH, BPF_REG_0, 32);
	store(out, KEY_OWNER, BPF_REG_0);
	load_register(out, BPF_REG_0, "%sp");
	operate(out, BPF_SUB, BPF_REG_0, popped);
	store(out, KEY_FRAME, BPF_REG_0);
	set(out, BPF_REG_0, 0);
	store(out, KEY_GOROUTINE, BPF_REG_0);
}

/* After key_of_frame(): the frame becomes a distance from the top of the goroutine's stack. */
static void key_of_goroutine(struct assembly *out)
{
	load_register(out, BPF_REG_3, GOROUTINE_REGISTER);
	store(out, KEY_GOROUTINE, BPF_REG_3);
	operate(out, BPF_ADD, BPF_REG_3, 8);
	read_user(out, KEY_FRAME, 8);
	load(out, BPF_REG_0, STACK, KEY_FRAME);
	load_register(out, BPF_REG_1, "%sp");
	combine(out, BPF_SUB, BPF_REG_0, BPF_REG_1);
	store(out, KEY_FRAME, BPF_REG_0);
}

/*
 * The low half of the return address, which pointer authentication leaves alone. It stays 0 if
 * the stack's page is not in memory.
 */
static void read_caller(struct assembly *out)
{
#ifdef __aarch64__
	load_register(out, BPF_REG_0, RETURN_ADDRESS);
	emit(out, BPF_ALU | BPF_MOV | BPF_X, BPF_REG_0, BPF_REG_0, 0, 0);
	store(out, CALLER, BPF_REG_0);
#else
	load_register(out, BPF_REG_3, "%sp");
	read_user(out, CALLER, sizeof(u32));
#endif
}

/*
 * A jump's note has the stack pointer, so that a signal's handler does not take it. In Go, a call may
 * move the stack on its way to the entry.
 */
static void key_of_jump(struct assembly *out, bool go, int popped)
{
	if (go)
		key_of_thread(out);
	else
		key_of_stack(out, popped);
}

/* The entry has the stack pointer of a jump, or what a call has made of it. */
static void drop_reentry(struct assembly *out, bool go)
{
	for (int pushed = 0; pushed <= (go ? 0 : RETURN_POPS); pushed += sizeof(u64)) {
		key_of_jump(out, go, -pushed);
		take_note(out);
		finish_unless(out, BPF_JNE, BPF_REG_0, 0, false);
	}
}

u64 gate_call_key(u64 entry, u64 return_address)
{
	return (return_address - entry) << 32 | (entry & 0xfff);
}

/* Sets BPF_REG_2 to whether the instruction that this call returns to is one of its exits. */
static void find_exit_in_caller(struct assembly *out, const struct addresses *keys)
{
	set(out, BPF_REG_2, false);
	load_register(out, BPF_REG_1, INSTRUCTION_POINTER);
	load(out, BPF_REG_0, STACK, CALLER);
	combine(out, BPF_SUB, BPF_REG_0, BPF_REG_1);
	operate(out, BPF_LSH, BPF_REG_0, 32);
	operate(out, BPF_AND, BPF_REG_1, 0xfff);
	combine(out, BPF_OR, BPF_REG_0, BPF_REG_1);
	vec_for_each(key, keys) {
		size_t other;

		set_wide(out, BPF_REG_1, 0, *key);
		other = jump_if_registers(out, BPF_JNE, BPF_REG_0, BPF_REG_1);
		set(out, BPF_REG_2, true);
		land(out, other);
	}
}

/* The key of the note that any process may use has the return address, and no owner. */
static void key_of_heir(struct assembly *out)
{
	set(out, BPF_REG_0, 0);
	store(out, KEY_OWNER, BPF_REG_0);
	load_register(out, BPF_REG_0, "%sp");
	store(out, KEY_FRAME, BPF_REG_0);
	load(out, BPF_REG_0, STACK, CALLER);
	store(out, KEY_GOROUTINE, BPF_REG_0);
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

static void pass_noted_frame(struct assembly *out, bool go)
{
	key_of_frame(out, 0);
	take_note(out);
	if (go) {
		set_sum(out, SAVED, BPF_REG_0, 0);
		key_of_goroutine(out);
		take_note(out);
		combine(out, BPF_AND, BPF_REG_0, SAVED);
	}
	finish_unless(out, BPF_JNE, BPF_REG_0, 0, true);
}

/* These work on the note that find_note() has found. */
static void load_count(struct assembly *out, u8 to, int count)
{
	load(out, to, BPF_REG_0, count - CALLER);
}

static void store_count(struct assembly *out, int count, u8 from)
{
	emit(out, BPF_STX | BPF_MEM | BPF_DW, BPF_REG_0, from, count - CALLER, 0);
}

static void set_count(struct assembly *out, int count, s32 calls)
{
	emit(out, BPF_ST | BPF_MEM | BPF_DW, BPF_REG_0, 0, count - CALLER, calls);
}

static void load_caller(struct assembly *out, u8 to)
{
	emit(out, BPF_LDX | BPF_MEM | BPF_W, to, BPF_REG_0, 0, 0);
}

/* Sets BPF_REG_1. */
static void load_state(struct assembly *out)
{
	emit(out, BPF_LDX | BPF_MEM | BPF_B, BPF_REG_1, BPF_REG_0, STATE - CALLER, 0);
}

static void change_state(struct assembly *out, u8 operation, s32 bits)
{
	load_state(out);
	operate(out, operation, BPF_REG_1, bits);
	emit(out, BPF_STX | BPF_MEM | BPF_B, BPF_REG_0, BPF_REG_1, STATE - CALLER, 0);
}

/*
 * Passes a site for one of the calls in @count, which is not 0. If those are at least as many as the
 * exit's sites, the first site tells how many more the last stands for. The note stays, to show that
 * this process has no such call to inherit.
 */
static void end_one_call(struct assembly *out, int count, const struct placement *placement,
			 struct fetched *fetched)
{
	s32 sites = (s32)gate_most_sites(count == IN_CALLER);
	size_t fewer;

	load_count(out, SAVED, count);
	fewer = jump_if(out, BPF_JLT, SAVED, sites);
	operate(out, BPF_SUB, SAVED, sites);
	set_count(out, count, sites - 1);
	set(out, BPF_REG_9, (s32)placement->repeats_keys[count == IN_CALLER]);
	fetcher_write_word(out, fetched, BPF_REG_9, SAVED);
	finish(out, true);
	land(out, fewer);
	operate(out, BPF_SUB, SAVED, 1);
	store_count(out, count, SAVED);
	finish(out, true);
}

static void end_calls(struct assembly *out, int count, const struct placement *placement,
		      struct fetched *fetched)
{
	if (placement->counts_tail_calls)
		return end_one_call(out, count, placement, fetched);
	set_count(out, AT_EXIT, 0);
	set_count(out, IN_CALLER, 0);
	finish(out, true);
}

static u64 word_of(struct fetched_value value)
{
	return value.len == sizeof(u64) ? *(const unaligned_u64 *)value.text : 0;
}

bool gate_find_repeats(const struct fetched *fetched, u32 key, u32 tid, u64 time, u64 *repeats)
{
	struct fetched_value told = fetched_find(fetched, key, tid, 0, time + CLOCK_SKEW);

	*repeats = word_of(told);
	return told.outcome != FETCH_MISSING;
}

static void pass_return_address(struct assembly *out, const struct placement *placement,
				struct fetched *fetched)
{
	size_t other[4];

	key_of_frame(out, RETURN_POPS);
	find_note(out);
	other[0] = jump_if(out, BPF_JEQ, BPF_REG_0, 0);
	load_state(out);
	other[1] = jump_if(out, BPF_JSET, BPF_REG_1, LEFT);
	load_count(out, BPF_REG_1, IN_CALLER);
	other[2] = jump_if(out, BPF_JEQ, BPF_REG_1, 0);
	load_register(out, BPF_REG_1, INSTRUCTION_POINTER);
	emit(out, BPF_ALU | BPF_MOV | BPF_X, BPF_REG_1, BPF_REG_1, 0, 0);
	load_caller(out, BPF_REG_2);
	other[3] = jump_if_registers(out, BPF_JNE, BPF_REG_1, BPF_REG_2);
	end_calls(out, IN_CALLER, placement, fetched);
	for (size_t i = 0; i < ARRAY_SIZE(other); i++)
		land(out, other[i]);
}

/* Returns a jump that is taken if the note is of a call from elsewhere. An unknown caller is any. */
static size_t jump_if_other_caller(struct assembly *out)
{
	size_t unknown[2], other;

	load_caller(out, BPF_REG_1);
	load(out, BPF_REG_2, STACK, CALLER);
	unknown[0] = jump_if(out, BPF_JEQ, BPF_REG_1, 0);
	unknown[1] = jump_if(out, BPF_JEQ, BPF_REG_2, 0);
	other = jump_if_registers(out, BPF_JNE, BPF_REG_1, BPF_REG_2);
	land(out, unknown[0]);
	land(out, unknown[1]);
	return other;
}

/* Readers end all of a frame's calls at one record, so that is no jump if the caller will have one. */
static void drop_jump_before_caller(struct assembly *out)
{
	size_t no_jump;

	load_state(out);
	no_jump = jump_if(out, BPF_JNE, BPF_REG_1, JUMPED);
	load_count(out, BPF_REG_1, IN_CALLER);
	finish_unless(out, BPF_JEQ, BPF_REG_1, 0, false);
	land(out, no_jump);
}

static void pass_same_caller(struct assembly *out, const struct placement *placement,
			     struct fetched *fetched)
{
	size_t none, other[3];

	key_of_frame(out, 0);
	find_note(out);
	none = jump_if(out, BPF_JEQ, BPF_REG_0, 0);
	load_state(out);
	other[0] = jump_if(out, BPF_JSET, BPF_REG_1, LEFT);
	load_count(out, BPF_REG_1, AT_EXIT);
	other[1] = jump_if(out, BPF_JEQ, BPF_REG_1, 0);
	other[2] = jump_if_other_caller(out);
	if (!placement->counts_tail_calls && placement->ended_in_caller.len)
		drop_jump_before_caller(out);
	end_calls(out, AT_EXIT, placement, fetched);
	for (size_t i = 0; i < ARRAY_SIZE(other); i++)
		land(out, other[i]);
	finish(out, false);
	land(out, none);
}

/* A call through a pointer may be of another function than the one that has left the note. */
static void drop_indirect_call(struct assembly *out)
{
#ifdef __aarch64__
	load_register(out, BPF_REG_3, RETURN_ADDRESS);
	operate(out, BPF_SUB, BPF_REG_3, 1);
#else
	load_register(out, BPF_REG_3, "%sp");
	read_user(out, SCRATCH, sizeof(u64));
	load(out, BPF_REG_3, STACK, SCRATCH);
	operate(out, BPF_SUB, BPF_REG_3, 5);
#endif
	read_user(out, SCRATCH, 1);
	emit(out, BPF_LDX | BPF_MEM | BPF_B, BPF_REG_0, STACK, SCRATCH, 0);
	operate(out, BPF_RSH, BPF_REG_0, RETURN_POPS ? 0 : 2);
	finish_unless(out, BPF_JEQ, BPF_REG_0, RETURN_POPS ? X86_CALL : ARM64_CALL, false);
}

static void pass_inherited_call(struct assembly *out)
{
	key_of_heir(out);
	find_note(out);
	finish_unless(out, BPF_JNE, BPF_REG_0, 0, false);
	drop_indirect_call(out);
	key_of_frame(out, 0);
	add_note(out);
	finish(out, true);
}

/* Sets SAVED to whether the frame has a call that has neither ended nor jumped here. */
static void find_left_call(struct assembly *out)
{
	size_t not_left[3];

	set(out, SAVED, false);
	key_of_frame(out, 0);
	find_note(out);
	not_left[0] = jump_if(out, BPF_JEQ, BPF_REG_0, 0);
	load_count(out, BPF_REG_1, AT_EXIT);
	load_count(out, BPF_REG_2, IN_CALLER);
	combine(out, BPF_OR, BPF_REG_1, BPF_REG_2);
	not_left[1] = jump_if(out, BPF_JEQ, BPF_REG_1, 0);
	load_state(out);
	not_left[2] = jump_if(out, BPF_JEQ, BPF_REG_1, JUMPED);
	set(out, SAVED, true);
	for (size_t i = 0; i < ARRAY_SIZE(not_left); i++)
		land(out, not_left[i]);
}

/* Carries the counts of the frame's calls into the new note, if the last of them has jumped here. */
static void take_outer_calls(struct assembly *out)
{
	size_t none[3];

	key_of_frame(out, 0);
	find_note(out);
	none[0] = jump_if(out, BPF_JEQ, BPF_REG_0, 0);
	load_state(out);
	none[1] = jump_if(out, BPF_JNE, BPF_REG_1, JUMPED);
	none[2] = jump_if_other_caller(out);
	for (int count = AT_EXIT; count <= IN_CALLER; count += sizeof(u64)) {
		load_count(out, BPF_REG_1, count);
		store(out, count, BPF_REG_1);
	}
	for (size_t i = 0; i < ARRAY_SIZE(none); i++)
		land(out, none[i]);
}

static void increment(struct assembly *out, int count)
{
	load(out, BPF_REG_1, STACK, count);
	operate(out, BPF_ADD, BPF_REG_1, 1);
	store(out, count, BPF_REG_1);
}

/* A call ends in the caller if that has an exit for it, unless an outer call has to end sooner. */
static void count_call(struct assembly *out, const struct placement *placement)
{
	size_t at_exit[2], counted;

	if (!placement->ended_in_caller.len)
		return increment(out, AT_EXIT);
	find_exit_in_caller(out, &placement->ended_in_caller);
	at_exit[0] = jump_if(out, BPF_JEQ, BPF_REG_2, false);
	load(out, BPF_REG_1, STACK, AT_EXIT);
	at_exit[1] = jump_if(out, BPF_JNE, BPF_REG_1, 0);
	increment(out, IN_CALLER);
	counted = jump(out);
	land(out, at_exit[0]);
	land(out, at_exit[1]);
	increment(out, AT_EXIT);
	land(out, counted);
}

/* A thread's answer for one entry and frame holds until the next, so only its changes are written. */
static void tell_of_left_call(struct assembly *out, struct fetched *fetched)
{
	size_t left, changed;

	key_of_stack(out, 0);
	load_register(out, BPF_REG_0, INSTRUCTION_POINTER);
	store(out, KEY_GOROUTINE, BPF_REG_0);
	left = jump_if(out, BPF_JNE, SAVED, false);
	take_note(out);
	finish_unless(out, BPF_JEQ, BPF_REG_0, 0, true);
	changed = jump(out);
	land(out, left);
	add_note(out);
	land(out, changed);
	load_register(out, BPF_REG_9, INSTRUCTION_POINTER);
	operate(out, BPF_MUL, BPF_REG_9, KEY_FACTOR);
	load_register(out, BPF_REG_0, "%sp");
	combine(out, BPF_ADD, BPF_REG_9, BPF_REG_0);
	operate(out, BPF_OR, BPF_REG_9, (s32)COMPUTED_KEY);
	fetcher_write_word(out, fetched, BPF_REG_9, SAVED);
}

bool gate_found_left_call(const struct fetched *fetched, u64 ip, u64 frame, u32 tid, u64 time)
{
	struct fetched_value left = fetched_find(fetched, (ip * KEY_FACTOR + frame) | COMPUTED_KEY,
						 tid, 0, time + CLOCK_SKEW);

	return word_of(left);
}

static void assemble_entry(struct assembly *out, const struct placement *placement, bool by_caller,
			   struct fetched *fetched)
{
	if (placement->sites[ROLE_REENTRY].len)
		drop_reentry(out, placement->go);
	if (fetched && !placement->counts_tail_calls)
		find_left_call(out);
	if (by_caller) {
		read_caller(out);
		key_of_heir(out);
		add_note(out);
		if (placement->counts_tail_calls || placement->ended_in_caller.len)
			take_outer_calls(out);
		count_call(out, placement);
	}
	if (placement->pairs)
		note_frame(out, placement->go);
	if (fetched && !placement->counts_tail_calls)
		tell_of_left_call(out, fetched);
	finish(out, true);
}

/* The program of a role that only changes the state of the frame's call. */
static void follow_call(struct assembly *out, enum role role)
{
	key_of_frame(out, role == ROLE_BYPASS ? RETURN_POPS : 0);
	find_note(out);
	finish_unless(out, BPF_JNE, BPF_REG_0, 0, false);
	if (role == ROLE_BYPASS || role == ROLE_CALLEE) {
		size_t jumped;

		load_state(out);
		jumped = jump_if(out, BPF_JSET, BPF_REG_1, role == ROLE_CALLEE ? JUMPED : 0);
		change_state(out, BPF_OR, LEFT);
		land(out, jumped);
	}
	if (role == ROLE_TAIL_JUMP)
		change_state(out, BPF_OR, JUMPED);
	else
		change_state(out, BPF_AND, ~JUMPED);
}

static void assemble_hidden(struct assembly *out, const struct placement *placement, enum role role)
{
	if (role == ROLE_REENTRY || role == ROLE_NO_JUMP) {
		key_of_jump(out, placement->go, 0);
		(role == ROLE_REENTRY ? add_note : take_note)(out);
	}
	if (role != ROLE_REENTRY && placement->sites[ROLE_TAIL_JUMP].len)
		follow_call(out, role);
	finish(out, false);
}

static void assemble(struct assembly *out, const struct placement *placement, enum role role,
		     int table, struct fetched *fetched)
{
	bool by_caller = placement->pairs && !placement->go;

	out->code.len = 0;
	set_sum(out, CONTEXT, BPF_REG_1, 0);
	set_wide(out, TABLE_OF_NOTES, BPF_PSEUDO_MAP_FD, table);
	set(out, BPF_REG_0, 0);
	for (int at = SCRATCH; at < KEY_OWNER; at += sizeof(u64))
		store(out, at, BPF_REG_0);
	if (placement->splits.len) {
		gate_assemble_splits(out, placement, role);
	} else if (role == ROLE_ENTRY) {
		assemble_entry(out, placement, by_caller, fetched);
	} else if (role == ROLE_EXIT && by_caller) {
		if (placement->ended_in_caller.len)
			pass_return_address(out, placement, fetched);
		read_caller(out);
		pass_same_caller(out, placement, fetched);
		pass_inherited_call(out);
	} else if (role == ROLE_EXIT) {
		pass_noted_frame(out, placement->go);
		finish(out, false);
	} else {
		assemble_hidden(out, placement, role);
	}
}

static bool is_needed(const struct placement *placement, enum role role)
{
	if (!placement->sites[role].len)
		return false;
	if (placement->splits.len)
		return true;
	if (role == ROLE_EXIT)
		return placement->pairs;
	return placement->pairs || placement->sites[ROLE_REENTRY].len;
}

int gate_load(const struct placement *placement, struct fetched *fetched, int programs[NR_ROLES])
{
	int table = bpf_new_map(BPF_MAP_TYPE_LRU_HASH, KEY_SIZE, VALUE_SIZE, MAX_NOTES, 0);
	struct assembly assembly = {};
	int ret = table;

	for (enum role role = 0; role < NR_ROLES; role++) {
		programs[role] = -1;
		if (ret >= 0 && is_needed(placement, role)) {
			assemble(&assembly, placement, role, table, fetched);
			ret = programs[role] = bpf_new_program(&assembly, "profring_gate", 0);
		}
	}
	for (enum role role = 0; ret < 0 && role < NR_ROLES; role++) {
		if (programs[role] >= 0)
			close(programs[role]);
		programs[role] = -1;
	}
	if (table >= 0)
		close(table);
	vec_free(&assembly.code);
	return min(ret, 0);
}
