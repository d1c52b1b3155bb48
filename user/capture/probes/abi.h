/* SPDX-License-Identifier: GPL-2.0 */
/* Where this machine's calling conventions put a function's arguments and its result. */
#ifndef PROFRING_CAPTURE_PROBES_ABI_H
#define PROFRING_CAPTURE_PROBES_ABI_H

#include "capture/probes/sites.h"

#ifdef __aarch64__
#define RESULT_REGISTER "%x0"
#define GOROUTINE_REGISTER "%x28"
#define INSTRUCTION_POINTER "%pc"
#define RETURN_ADDRESS "%x30"
#define DWARF_STACK_POINTER 31
/* How far a return raises the stack pointer. */
#define RETURN_POPS 0
#else
#define RESULT_REGISTER "%ax"
#define GOROUTINE_REGISTER "%r14"
#define INSTRUCTION_POINTER "%ip"
#define RETURN_ADDRESS "+0(%sp)"
#define DWARF_STACK_POINTER 7
#define RETURN_POPS 8
#endif

#define NO_SLOT (-1)

enum language {
	/* Only integers and pointers are taken to be passed as in C. */
	LANGUAGE_OTHER,
	/* Also C++. */
	LANGUAGE_C,
	LANGUAGE_RUST,
	LANGUAGE_GO,
};

enum language language_of(Dwarf_Die *die);

/* The register of the integer argument @index, or NULL past the last. */
const char *argument_register(enum language language, u32 index);

/* Whether C passes an argument in the register @place. */
bool is_argument_register(const char *place);

/* A structure of Rust, other than a slice, that would fit in two registers. */
bool is_small_rust_struct(enum language language, const struct data_type *type);

/* What the arguments so far have taken. */
struct slots {
	enum language language;
	/* @integers is NO_SLOT once it cannot be told. @stack is in bytes. */
	int integers, floats, stack;
	/* Set by the caller: debug information has the next argument behind a pointer. */
	bool next_is_indirect;
};

struct slots slots_begin(enum language language, const struct data_type *result);

/* Fills in the @parts of the next argument. Returns the index of its register if it is a scalar. */
int slots_take(struct slots *slots, const struct data_type *type, struct part parts[MAX_PARTS],
	       struct strings *texts);

/* Takes the next argument of Go from @slots, which start zeroed. True if it gets no registers. */
bool go_passes_on_stack(struct slots *slots, const struct data_type *type);

/* How many bytes of the first register are the structure @type's that it returns: 0, 1, 2, 4 or 8. */
u32 first_word_size(enum language language, const struct data_type *type);

/* Fills in the @parts of a result. Returns the register with its first word, or NULL. */
const char *result_parts(enum language language, const struct data_type *type,
			 struct part parts[MAX_PARTS]);

#endif
