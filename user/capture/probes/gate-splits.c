// SPDX-License-Identifier: GPL-2.0
/*
 * Counting once a call in the kernel that goes on in NAME.part.0. The return address cannot tell that,
 * as any kretprobe may have replaced it. So the function's entry notes its frame, and its return ends
 * that note. Until then the part's entry is dropped, and so is the next return from the part's frame.
 */
#include "capture/probes/gate-notes.h"

/* A probe on a function lies within this many bytes of its start. */
#define ENTRY_SIZE 16
/* Tells the note of a call under way, which has its function, from that of a return to be dropped. */
#define UNDER_WAY 1

static void set_word(struct assembly *out, int offset, u64 value)
{
	set_wide(out, BPF_REG_0, 0, value);
	store(out, offset, BPF_REG_0);
}

/* Returns a jump that is taken unless the probe is on the function at @start. */
static size_t jump_unless_at(struct assembly *out, u64 start)
{
	load_register(out, BPF_REG_0, INSTRUCTION_POINTER);
	set_wide(out, BPF_REG_1, 0, start);
	combine(out, BPF_SUB, BPF_REG_0, BPF_REG_1);
	return jump_if(out, BPF_JGE, BPF_REG_0, ENTRY_SIZE);
}

/* This note has the frame of the thread's latest call that may lead to @part. */
static void key_of_part(struct assembly *out, u64 part)
{
	key_of_thread(out);
	set_word(out, KEY_GOROUTINE, part);
}

static void note_call(struct assembly *out, const struct split_function *split)
{
	size_t elsewhere = jump_unless_at(out, split->start);

	key_of_part(out, split->part);
	load_register(out, BPF_REG_0, "%sp");
	store(out, CALLER, BPF_REG_0);
	add_note(out);
	key_of_stack(out, 0);
	set_word(out, KEY_GOROUTINE, UNDER_WAY);
	set_word(out, CALLER, split->start);
	add_note(out);
	land(out, elsewhere);
}

static void drop_part(struct assembly *out, const struct split_function *split, bool exits)
{
	size_t counts[4];

	counts[0] = jump_unless_at(out, split->part);
	key_of_part(out, split->part);
	find_note(out);
	counts[1] = jump_if(out, BPF_JEQ, BPF_REG_0, 0);
	load(out, BPF_REG_0, BPF_REG_0, 0);
	store(out, KEY_FRAME, BPF_REG_0);
	set_word(out, KEY_GOROUTINE, UNDER_WAY);
	find_note(out);
	counts[2] = jump_if(out, BPF_JEQ, BPF_REG_0, 0);
	load(out, BPF_REG_0, BPF_REG_0, 0);
	set_wide(out, BPF_REG_1, 0, split->start);
	counts[3] = jump_if_registers(out, BPF_JNE, BPF_REG_0, BPF_REG_1);
	take_note(out);
	if (exits) {
		key_of_stack(out, 0);
		add_note(out);
	}
	finish(out, false);
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		land(out, counts[i]);
}

void gate_assemble_splits(struct assembly *out, const struct placement *placement, enum role role)
{
	if (role == ROLE_ENTRY) {
		vec_for_each(split, &placement->splits) {
			note_call(out, split);
			drop_part(out, split, placement->sites[ROLE_EXIT].len);
		}
		return finish(out, true);
	}
	key_of_stack(out, RETURN_POPS);
	if (role == ROLE_NO_REENTRY)
		set_word(out, KEY_GOROUTINE, UNDER_WAY);
	take_note(out);
	finish_unless(out, BPF_JNE, BPF_REG_0, 0, false);
	finish(out, role == ROLE_EXIT);
}
