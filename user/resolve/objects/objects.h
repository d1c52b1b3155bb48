/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The things that code is mapped from, and the names of the addresses in them.
 *
 * An address *in an object* is an offset in the file for OBJECT_FILE and OBJECT_VDSO, and the
 * address as sampled for the kernel, its modules and JIT code.
 *
 * objects_add() is for one thread. All else may be called from many at once, and loads what it
 * needs on first use: an object that is never asked about costs no I/O.
 */
#ifndef PROFRING_RESOLVE_OBJECTS_OBJECTS_H
#define PROFRING_RESOLVE_OBJECTS_OBJECTS_H

#include "decode/recording.h"
#include "resolve/elf/calls.h"

enum object_kind {
	OBJECT_FILE,
	OBJECT_VDSO,
	OBJECT_KERNEL,
	OBJECT_MODULE,
	OBJECT_JIT,
	/* Heap, stack and other memory that holds no code. */
	OBJECT_DATA,
};

/* No device has this number. It marks a mapping whose inode is a generation: see resolve/objects/jit.h. */
#define JIT_GENERATION_MAJOR 0x4a4954

/* What a recording says of an object. Equal descriptions are one object. */
struct object_desc {
	enum object_kind kind;
	/* As recorded. The kernel's may end in the symbol that @anchor is the address of. */
	const char *path;
	/* As perf shows it: "libc.so.6", "[snd_pcm]", "[JIT] tid 7". */
	const char *name;
	/* From the mapping, else from the recording's table; size 0 if from neither. */
	struct build_id build_id;
	u32 major, minor;
	/* OBJECT_JIT: the generation, from the process's last anonymous mapping that had one. */
	u64 inode;
	/* The kernel: the address of its reference symbol, or 0. A module: where it was loaded. */
	u64 anchor;
	/*
	 * An OBJECT_MODULE with a size is one function called @name, as a KSYMBOL record gives it.
	 */
	u64 size;
	/* OBJECT_JIT: whose map to read. */
	u32 pid;
};

/* names/ keeps its own state behind this. */
struct object {
	struct object_desc desc;
};

struct symbol {
	/* Addresses in the object. */
	u64 start, end;
	/* As in the symbol table, so perhaps mangled. */
	const char *name;
};

struct names_options {
	const char *symfs;
	const char *kallsyms;
	bool no_demangle;
};

struct objects;

/* All three arguments outlive the set. @recording may still grow. */
struct objects *objects_new(const struct recording *recording, const struct names_options *options,
			    struct warnings *warnings);

/*
 * A further input's set. What it has in common with @first, or with another set made from that, is
 * one object and is loaded once. Use none of these sets after freeing any.
 */
struct objects *objects_new_sharing(const struct recording *recording, struct objects *first);
void objects_free(struct objects *objects);

/* Whether a mapping of @path has no file, so that any code in it comes from a JIT compiler. */
bool path_is_anonymous(const char *path);

/* Copies the strings. Cheap, as it is called for every mapping. */
struct object *objects_add(struct objects *objects, const struct object_desc *desc);

/* The function around @addr, or NULL. A function has one struct symbol, for the life of the set. */
const struct symbol *object_symbol(struct object *object, u64 addr);

/* The same, and every address from @low until before @high, which hold @addr, has that answer. */
const struct symbol *object_symbol_around(struct object *object, u64 addr, u64 *low, u64 *high);

/* The name to show, demangled as perf would. The caller frees it. */
char *symbol_demangle(const struct object *object, const struct symbol *symbol);

struct source_frame {
	/* Inlined functions only, else NULL: one struct symbol for each, as object_symbol() has. */
	const struct symbol *inlined;
	/* NULL if unknown. Lives as long as the set. */
	const char *file;
	u32 line;
};

/*
 * The source position of @addr, innermost first: each inlined function, then the real one. Returns
 * how many of @limit were filled, 0 with no debug information.
 */
size_t object_source(struct object *object, u64 addr, struct source_frame *frames, size_t limit);

struct symbol_code {
	/* From the symbol's start. They live as long as the set. */
	const u8 *bytes;
	size_t size;
	/* Of the first byte, as objdump shows it. */
	u64 link_address;
	/* EM_X86_64 and so on. */
	u16 machine;
};

/* False when no file holds @symbol's instructions: JIT code, or a kernel with no vmlinux. */
bool symbol_code(struct object *object, const struct symbol *symbol, struct symbol_code *code);

/* What the instruction that ends at @addr calls. False when the code is not at hand. */
bool object_call_before(struct object *object, u64 addr, struct call_site *call);

/*
 * Much cheaper, as files and lines may be left out, and with them a frame that has nothing inlined.
 * Narrows @low and @high, from object_symbol_around(), to the addresses with the same functions.
 */
size_t object_inlines(struct object *object, u64 addr, struct source_frame *frames, size_t limit,
		      u64 *low, u64 *high);

/* By their DWARF numbers. arm64 has the most that matter: x0 to x30, and sp. */
#define FRAME_REGISTERS 32

/* Stand for the canonical frame address, as a base, and for the return address, as a target. */
#define FRAME_CFA FRAME_REGISTERS
#define FRAME_RETURN (FRAME_REGISTERS + 1)

/* Register @target of the caller is @base + @offset, or with @load the word at that address. */
struct frame_step {
	u8 target, base;
	bool load;
	s32 offset;
};

/* How to get from one instruction to its caller. A register with no step keeps its value. */
struct frame_rule {
	/* @cfa_addend is added after the load. */
	struct frame_step cfa;
	s32 cfa_addend;
	u8 nr_steps;
	/* The caller was interrupted, so its address is not one to return to. */
	bool signal;
	/* The first step gives FRAME_RETURN. The outermost frame has none at all. */
	struct frame_step steps[FRAME_REGISTERS + 1];
};

/* From .eh_frame or .debug_frame. Slow, so callers cache it. False when @addr has no rule. */
bool object_frame_rule(struct object *object, u64 addr, struct frame_rule *rule);

/* Why addresses in @object have no names and what to do about it, as one line. */
const char *object_advice(struct object *object);

#endif
