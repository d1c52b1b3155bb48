// SPDX-License-Identifier: GPL-2.0
/*
 * Counting once a call in the kernel that goes on in NAME.part.0. The return address cannot tell that,
 * as any kretprobe may have replaced it. So the function's entry notes its frame, and its return ends
 * that note. Until then the part's entry is dropped, and so is its return.
 *
 * Each function of a chain of tail calls returns from one frame, the last first. From a part that was
 * dropped on, the frame's note has a bit for each, which is set if its return is to be dropped.
 */
#include "capture/probes/gate-notes.h"

/* A probe on a function lies within this many bytes of its start. */
#define ENTRY_SIZE 16
/* Tells the note of a call under way, which has its function, from that of the returns. */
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

static void push_return(struct assembly *out, bool dropped)
{
	size_t none;

	key_of_stack(out, 0);
	find_note(out);
	none = jump_if(out, BPF_JEQ, BPF_REG_0, 0);
	load(out, BPF_REG_1, BPF_REG_0, 0);
	operate(out, BPF_LSH, BPF_REG_1, 1);
	operate(out, BPF_OR, BPF_REG_1, dropped);
	emit(out, BPF_STX | BPF_MEM | BPF_DW, BPF_REG_0, BPF_REG_1, 0, 0);
	finish(out, !dropped);
	land(out, none);
	if (dropped) {
		set_word(out, CALLER, 1);
		add_note(out);
	}
	finish(out, !dropped);
}

static void pop_return(struct assembly *out)
{
	size_t more;

	key_of_stack(out, RETURN_POPS);
	find_note(out);
	finish_unless(out, BPF_JNE, BPF_REG_0, 0, true);
	load(out, SAVED, BPF_REG_0, 0);
	set_sum(out, BPF_REG_1, SAVED, 0);
	operate(out, BPF_RSH, BPF_REG_1, 1);
	emit(out, BPF_STX | BPF_MEM | BPF_DW, BPF_REG_0, BPF_REG_1, 0, 0);
	more = jump_if(out, BPF_JNE, BPF_REG_1, 0);
	take_note(out);
	land(out, more);
	finish_unless(out, BPF_JSET, SAVED, 1, true);
	finish(out, false);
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
	if (exits)
		push_return(out, true);
	else
		finish(out, false);
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		land(out, counts[i]);
}

void gate_assemble_splits(struct assembly *out, const struct placement *placement, enum role role)
{
	bool exits = placement->sites[ROLE_EXIT].len;

	if (role == ROLE_ENTRY) {
		vec_for_each(split, &placement->splits) {
			note_call(out, split);
			drop_part(out, split, exits);
		}
	} else {
		key_of_stack(out, RETURN_POPS);
		set_word(out, KEY_GOROUTINE, UNDER_WAY);
		take_note(out);
	}
	if (!exits)
		finish(out, role == ROLE_ENTRY);
	else if (role == ROLE_ENTRY)
		push_return(out, false);
	else
		pop_return(out);
}
