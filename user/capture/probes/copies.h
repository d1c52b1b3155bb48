/* SPDX-License-Identifier: GPL-2.0 */
/* The copies that a program has of a function, and the instruction at which a call enters each. */
#ifndef PROFRING_CAPTURE_PROBES_COPIES_H
#define PROFRING_CAPTURE_PROBES_COPIES_H

#include "capture/probes/clobbers.h"
#include "capture/probes/instances.h"
#include "capture/probes/locations.h"
#include "capture/probes/program.h"

struct copy {
	struct program *program;
	/* As in the source. Equal names have one address. */
	const char *name;
	const char *symbol;
	enum copy_kind kind;
	/* The address of the IFUNC that can choose it, or 0. */
	u64 chooser;
	u64 start, end;
	/* Each call passes here once, with the stack pointer as it was at @start. 0 if none is fit. */
	u64 entry;
	/* What the instructions before @entry may have changed. */
	struct clobbers clobbers;
	/* Only the retry after a larger stack comes back to @start. */
	bool checks_stack;
	/* Some exit is a tail call to code that is chosen at run time. */
	bool jumps;
	/* Whether its tail calls may lead back to its own start, once that is known. */
	bool cyclic, knows_cyclic;
	/* The most calls of probed functions that one of its exits ends by tail calls, up to MAX_CHAIN. */
	u32 chain;
	/* The compiler may have made it return nothing, as capture/probes/results.h tells. */
	bool lacks_result;
	/* Zeroed without debug information. */
	Dwarf_Die die;
};

struct copies {
	struct copy *items;
	size_t len, room;
};

/* Adds the functions of @program that match, by their address. */
void copies_find(struct copies *copies, struct program *program, const struct name_pattern *pattern,
		 struct strings *texts);

/* Fills in the debug information of @program's copies. */
void copies_describe(struct copies *copies, struct program *program);

/* The copy that starts at @start, or NULL. */
struct copy *copy_at(const struct copies *copies, struct program *program, u64 start);

/* The symbol of another function that runs @copy too, or NULL. */
const char *copy_sharer(const struct copy *copy);

/* Fills in @copy->entry and the members after it. */
void copy_find_entry(struct copy *copy);

/* How the arguments are passed at @copy->entry. */
enum convention copy_convention(const struct copy *copy);

/* Adds the jumps and calls of @from by which a call enters one of @copies a second time. */
void copies_reentries(const struct copies *copies, const struct copy *from,
		      struct instructions *jumps);

/*
 * Moves @instance->addr to an instruction that can be probed, and adds to @clobbers what it passes.
 * False if the call is counted where it enters one of @copies, or cannot be counted.
 */
bool instance_find_entry(const struct copies *copies, struct program *program,
			 struct instance *instance, struct clobbers *clobbers);

#endif
