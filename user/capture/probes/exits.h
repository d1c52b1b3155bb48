/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The instructions by which a call ends. The kernel's uretprobe replaces the return address, which
 * breaks Go, coroutines, exceptions, dlsym() and unwinding. A probe on each exit changes nothing.
 */
#ifndef PROFRING_CAPTURE_PROBES_EXITS_H
#define PROFRING_CAPTURE_PROBES_EXITS_H

#include "capture/probes/files.h"
#include "capture/probes/flow.h"

struct exit {
	struct program *program;
	u64 addr;
	/* A tail call to code that is chosen at run time, so the result is not there yet. */
	bool jumps;
	/* It is the instruction that the call returns to. */
	bool in_caller;
};

struct code_place {
	struct program *program;
	u64 addr;
};

/* An instruction by which a call goes on at the start of a function, with no frame left. */
struct tail_jump {
	struct code_place from;
	/* The next instruction if the jump has a condition, or else 0. */
	u64 otherwise;
};

/* Why some calls may have no exit, or one that comes early. */
enum exit_doubt {
	DOUBT_NONE,
	/* A process that is not known yet may have its own definition of @exits.import. */
	DOUBT_INTERPOSED,
	/* Some exit is a jump. */
	DOUBT_TAIL_CALL,
	DOUBT_INDIRECT_JUMP,
	DOUBT_UNFIT,
	DOUBT_UNREADABLE,
};

struct exits {
	VEC(struct exit) all;
	VEC(struct tail_jump) jumps;
	/* The starts of the functions that it may go on in. Within a call, only @jumps lead to them. */
	VEC(struct code_place) callees;
	/* Some exit is another function's too, which a tail call leads to. */
	bool shared;
	/* Its tail calls may lead back to its own start. */
	bool cyclic;
	/* A symbol that it makes a tail call to through the loader, or NULL. */
	const char *import;
	/* The gravest doubt, and where it arose. */
	enum exit_doubt doubt;
	const struct program *doubt_program;
	u64 doubt_addr;
};

/* Fills in @exits for the function at @start. With NULL for @files, no other file is opened. */
void exits_find(struct exits *exits, struct probe_files *files, struct program *program, u64 start);
void exits_free(struct exits *exits);

/* Reads the code of @program, and takes a function to return unless it is seen to have no exit. */
struct code_reader program_reader(struct program *program);

#endif
