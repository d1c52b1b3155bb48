/* SPDX-License-Identifier: GPL-2.0 */
/* A program or library that is to be probed: its functions, its code and what it imports. */
#ifndef PROFRING_CAPTURE_PROBES_PROGRAM_H
#define PROFRING_CAPTURE_PROBES_PROGRAM_H

#include <elfutils/libdw.h>

#include "base/parse.h"
#include "base/table.h"
#include "capture/probes/instructions.h"
#include "resolve/elf/cfi.h"
#include "resolve/elf/gopclntab.h"

/* All addresses are those of link time. */
struct code_symbol {
	u64 start, end;
	const char *name;
	/* An IFUNC, whose code only chooses the code to run. */
	bool indirect;
	bool exported, weak;
};

struct known_callee {
	u64 key;
	bool returns;
};

struct program {
	/* The kernel is given this descriptor's link, which leads into any mount namespace. */
	int fd;
	/* @path is as the processes that have @root for their root know it. */
	char *root, *path;
	/* The path by which it was first opened, with any symbolic links; or NULL. */
	char *named;
	/* It was named as a library, and found by looking where the loader would. */
	bool searched;
	struct image *image, *debug, *mini_debug;
	struct gopclntab *go;
	/* Go passes arguments in registers, and keeps the goroutine in one, from 1.17 or 1.18 on. */
	bool go_registers;
	struct cfi_table cfi;
	/* By address. */
	VEC(struct code_symbol) symbols;
	/* For program_reader(). */
	TABLE(struct known_callee) callees;
	Dwarf *dwarf;
	int dwarf_fd;
	/* Some site is in this file. */
	bool probed;
};

/* Takes over @fd. Returns NULL, with errno set, unless it is a 64-bit ELF file that can be run. */
struct program *program_open(int fd, const char *root, const char *path);
void program_close(struct program *program);

/* The debug information, or NULL. */
Dwarf *program_dwarf(struct program *program);

/* The function that holds @addr, by its symbol or else its unwind entry, which has no name. */
bool program_function(const struct program *program, u64 addr, struct code_symbol *function);

/* The address of any symbol, also of data. */
bool program_address_of(const struct program *program, const char *name, u64 *addr);

/* Replaces the contents of @code. False if it has only the first part of the range. */
bool program_decode(const struct program *program, u64 start, u64 end, struct instructions *code);

/* Whether the function at @addr is compiled from Go, rather than from C or assembly. */
bool program_is_go(const struct program *program, u64 addr);

/* Whether that function also keeps its goroutine in a register. */
static inline bool program_on_goroutine(const struct program *program, u64 addr)
{
	return program->go_registers && program_is_go(program, addr);
}

struct addresses {
	u64 *items;
	size_t len, room;
};

/* A search for the direct calls of functions, and the jumps to them. */
struct call_search {
	const struct program *program;
	/* Sorted. */
	const struct addresses *starts;
	/* The function that has the latest call. */
	struct code_symbol caller;
	struct instructions code;
	/* Where the search goes on: in @code, and then in the file. */
	size_t next, section;
	u64 addr;
};

/* Returns the next call, which lies in @search->code. After the last it frees that, and returns NULL. */
const struct instruction *call_search_next(struct call_search *search);

/* Adds the functions that the IFUNC at @resolver can choose. */
void program_choices(const struct program *program, u64 resolver, struct addresses *choices);
/* Whether it prefers the kernel's vDSO, in which no probe can be put. */
bool program_chooses_vdso(const struct program *program, u64 resolver);

/*
 * What the loader puts in @slot of the global offset table. Returns the name of a symbol; or NULL,
 * after it has added to @own any of the program's own functions that the slot can hold.
 */
const char *program_import(const struct program *program, u64 slot, struct addresses *own);

/* Adds the texts of the dynamic entries that have @tag, such as DT_NEEDED. */
void image_dynamic_texts(const struct image *image, s64 tag, struct words *texts);

/* The canonical frame address at @addr, within @rule; NULL unless it is a register and an offset. */
const struct frame_step *program_cfa(const struct program *program, u64 addr,
				     struct frame_rule *rule);

#endif
