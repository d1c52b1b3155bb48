/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The JIT code of one program in one process: a pid has another after each exec, and if it is reused.
 *
 * A runtime puts new functions where old ones were, so each object of JIT code is a *generation*: it
 * knows the functions up to the number in its inode, and with 0 those before the first reuse. A
 * jitdump has times, from which spaces_view() picks the generation. A map has none, so the recorder
 * watches it grow, and writes a mapping of the next generation for each line that covers older code.
 */
#ifndef PROFRING_RESOLVE_OBJECTS_JIT_CODE_H
#define PROFRING_RESOLVE_OBJECTS_JIT_CODE_H

#include "resolve/objects/jit-file.h"
#include "resolve/objects/state.h"

struct jit_code {
	struct objects *set;
	u32 pid;
	/* How many programs with JIT code had this pid before, in this recording. */
	u32 life;
	/* The latest generation that has been mapped, and the first. */
	u64 generation, first_generation;
	/* By the recording's clock: when it is known to have begun, and when another took the pid. */
	u64 since, until;
	/* An object has been made for this code. */
	bool used;
	/* The process has exited, and a recorder has read all that it wrote. */
	bool gone;
	/* A recorder has looked for its file, and has written a generation of it. */
	bool looked, announced;
	/* After a fork: the parent's generation, which names the code that the child inherited. */
	struct object *parent;
	/* The code of @parent, which outlasts that object. */
	struct jit_code *parent_code;
	/* At a switch: a living child may still run functions that have been replaced here. */
	bool has_heir;
	/* The memory is private, and the fork came at an unknown point in the parent's map. */
	bool forked_unseen;
	/* As recorded, or NULL. */
	char *dump_path;

	/* Guards the rest. */
	pthread_mutex_t lock;
	bool loaded, reads_dump, rewritten;
	enum jvm_frames jvm_frames;
	struct jit_table table;
	/* @table, or that of another input which has read the same map. */
	const struct jit_table *listed;
	/* In the file that lists it, and in the map if that file is a jitdump. */
	struct jit_position at, map_at;
	/* Of the bytes before @at, which change if the file is written afresh. */
	u64 tail_hash;
	u64 last_read;
	/*
	 * For the recorder, which may read a file before it has heard of an exec: the last function from
	 * before it last began the file, and the latest time at which that can have been written.
	 */
	u64 before_restart, restart_time;
	const struct embedded_object *embedded;
	char *problem;
	/* For the recorder: the addresses that samples have in any of its generations. */
	TABLE(struct noted_address) noted;
};

/* The code of the program that @pid is running now, which is made if there is none. */
struct jit_code *jit_code_of(struct objects *set, u32 pid);
void jit_codes_free(struct objects *set);

static inline bool objects_have_jit(const struct objects *set)
{
	return set->jit_codes.len;
}

/* Drops what is dead, and starts the others as a new recording would. No object may be left. */
void jit_codes_forget(struct objects *set);

/* Opens the file that lists it, or gives a negative errno. Needs the lock, as does the next. */
int jit_code_open(struct jit_code *code, struct stat *info);

/* Adds what has been written since the last call, up to @end. A @whole file is not being written. */
void jit_code_read(struct jit_code *code, int fd, off_t end, bool whole);

/* .NET writes both files, and has functions in its map that its jitdump lacks. This adds those. */
void jit_code_add_map(struct jit_code *code);

/* Whether the file no longer has what was read from it. */
bool jit_code_rewritten(const struct jit_code *code, int fd);

/* The parent's generation, if @state is of inherited code; else NULL. */
static inline struct object_state *jit_inherited(const struct object_state *state)
{
	return state->object.desc.size && state->jit->parent ? state_of(state->jit->parent) : NULL;
}

/* From any thread. @around gets addresses that have the same function. */
const struct jit_function *jit_code_find(const struct object_state *state, u64 addr,
					 struct range *around);

/* Why some of @code has no names. */
const char *jit_code_advice(struct jit_code *code);

#endif
