/* SPDX-License-Identifier: GPL-2.0 */
/* The table of notes that the programs of one gate share, and the code that uses it. */
#ifndef PROFRING_CAPTURE_PROBES_GATE_NOTES_H
#define PROFRING_CAPTURE_PROBES_GATE_NOTES_H

#include "capture/probes/abi.h"
#include "capture/probes/bpf.h"
#include "capture/probes/placement.h"

/* The key of a note is three words at the top of the program's stack, and its value is below. */
enum {
	SCRATCH = -56,
	CALLER = -48,
	STATE = -44,
	/* Of the frame's calls under way: the inner ones end at an exit, and the outer in the caller. */
	AT_EXIT = -40,
	IN_CALLER = -32,
	VALUE_SIZE = 24,
	KEY_OWNER = -24,
	KEY_FRAME = -16,
	KEY_GOROUTINE = -8,
	KEY_SIZE = 24
};

/* The registers that last across calls of helpers. */
enum {
	SAVED = BPF_REG_7,
	TABLE_OF_NOTES = BPF_REG_8,
};

static inline void key_of_thread(struct assembly *out)
{
	call(out, BPF_FUNC_get_current_task);
	store(out, KEY_OWNER, BPF_REG_0);
	set(out, BPF_REG_0, 0);
	store(out, KEY_FRAME, BPF_REG_0);
	store(out, KEY_GOROUTINE, BPF_REG_0);
}

/* The key has the thread, and its stack pointer less @popped. */
static inline void key_of_stack(struct assembly *out, int popped)
{
	key_of_thread(out);
	load_register(out, BPF_REG_0, "%sp");
	operate(out, BPF_SUB, BPF_REG_0, popped);
	store(out, KEY_FRAME, BPF_REG_0);
}

static inline void name_note(struct assembly *out)
{
	set_sum(out, BPF_REG_1, TABLE_OF_NOTES, 0);
	set_sum(out, BPF_REG_2, STACK, KEY_OWNER);
}

static inline void add_note(struct assembly *out)
{
	name_note(out);
	set_sum(out, BPF_REG_3, STACK, CALLER);
	set(out, BPF_REG_4, BPF_ANY);
	call(out, BPF_FUNC_map_update_elem);
}

/* Leaves 0 in the first register if there was such a note. */
static inline void take_note(struct assembly *out)
{
	name_note(out);
	call(out, BPF_FUNC_map_delete_elem);
}

/* Leaves the note's address in the first register, or 0. */
static inline void find_note(struct assembly *out)
{
	name_note(out);
	call(out, BPF_FUNC_map_lookup_elem);
}

/* The program of @role for a probe in the kernel that has split functions. */
void gate_assemble_splits(struct assembly *out, const struct placement *placement, enum role role);

#endif
