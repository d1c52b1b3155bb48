/* SPDX-License-Identifier: GPL-2.0 */
/* The running kernel's BTF, debug information and code, loaded as each module's is wanted. */
#ifndef PROFRING_CAPTURE_PROBES_KERNEL_DEBUG_H
#define PROFRING_CAPTURE_PROBES_KERNEL_DEBUG_H

#include "base/buffer.h"
#include "capture/probes/instances.h"
#include "decode/trace/btf.h"

struct build_id;
struct kernel_debug;

struct kernel_debug *kernel_debug_new(void);
/* Knows only the @module with the build @id, by its file, even once it has gone. NULL without that file. */
struct kernel_debug *kernel_debug_of_build(const char *module, const struct build_id *id);
/* Appends that module's functions as /proc/kallsyms would have them. */
void kernel_list_build(const struct kernel_debug *debug, struct buffer *text);
/* Accepts NULL. */
void kernel_debug_free(struct kernel_debug *debug);

/* In each call, @module is "" for the kernel itself. These two give NULL if there is none. */
const struct btf *kernel_btf(struct kernel_debug *debug, const char *module);
/* The code is at the addresses of the debug information plus *@bias. */
Dwarf *kernel_dwarf(struct kernel_debug *debug, const char *module, Dwarf_Addr *bias);

/* Whether @addr of @dwarf is in code that outlasts initialization. */
bool kernel_has_code(Dwarf *dwarf, u64 addr);

struct kernel_code {
	struct kernel_debug *debug;
	Dwarf_Addr bias;
};

/*
 * For a struct code_reader, whose context is a struct kernel_code. It reads /proc/kcore, as a module's
 * file has its jumps still unlinked, and a debug file has no code.
 */
bool kernel_decode(void *context, u64 start, u64 end, struct instructions *code);

bool kernel_has_module(const char *module);

#endif
