/* SPDX-License-Identifier: GPL-2.0 */
/* The recorded kernel's kallsyms: which copy to trust, and how far KASLR has moved it. */
#ifndef PROFRING_RESOLVE_OBJECTS_KERNEL_H
#define PROFRING_RESOLVE_OBJECTS_KERNEL_H

#include "resolve/objects/state.h"

/* Reads nothing yet. The calls below are for any thread. */
struct kernel *kernel_new(struct objects *set);
void kernel_free(struct kernel *kernel);

/* The kallsyms of an object's recording, which an earlier input may own. */
static inline struct kernel *kernel_of(const struct object_state *state)
{
	const struct object_state *image =
		__atomic_load_n(&state->set->kernel_object, __ATOMIC_ACQUIRE);

	return (image ?: state)->set->kernel;
}

/* False when there is no kallsyms to ask. May set @around to addresses with the same symbol. */
bool kernel_symbol(struct kernel *kernel, u64 addr, const struct symbol **symbol,
		   struct range *around);

/* Leaves @list empty unless kallsyms has the very module that was recorded. */
void kernel_list_module(struct kernel *kernel, const struct object_desc *module,
			struct symbol_list *list);

const char *kernel_advice(struct kernel *kernel, const struct object_desc *desc);

/* How far the kernel or module of @desc ran from the addresses in its ELF file's @symtab. */
u64 kernel_shift(const struct object_desc *desc, const struct symtab *symtab);

#endif
