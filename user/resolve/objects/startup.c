// SPDX-License-Identifier: GPL-2.0
/* The code that starts a process or a thread, at which a stack counts as whole. */
#include "resolve/objects/embed.h"

/* The dynamic linker's first few instructions have neither a name nor an unwind rule. */
#define ENTRY_SIZE 96

static bool is_among(const char *name, const char *const *names)
{
	size_t len = strcspn(name, "@");

	for (; *names; names++)
		if (**names == *name && !strncmp(name, *names, len) && !(*names)[len])
			return true;
	return false;
}

static enum startup by_name(const char *name)
{
	static const char *const roots[] = {
		"_start",	  "_dl_start_user",	 "__clone",
		"thread_start",	  "__start_context",	 "make_fcontext",
		"runtime.goexit", "runtime.goexit.abi0", NULL
	};
	static const char *const starters[] = { "main",
						"__libc_start_call_main",
						"__libc_start_main",
						"__libc_start_main_impl",
						"__libc_start_main_alias_2",
						"libc_start_main_stage2",
						"_start_c",
						"start_thread",
						"start",
						"clone",
						"clone3",
						"__clone3",
						NULL };

	if (is_among(name, roots))
		return STARTUP_ROOT;
	return is_among(name, starters) ? STARTUP_CODE : STARTUP_NOT;
}

/* A stripped C library has these functions just before the exported ones that set them going. */
static bool precedes_starter(struct object_state *state, u64 link)
{
	static const char *const exported[] = { "__libc_start_main", "pthread_create", NULL };
	const struct symbol *next;

	object_need(state, PART_SYMTAB);
	next = symtab_next(state->symtab, link);
	return next && is_among(next->name, exported);
}

enum startup object_startup(struct object *object, u64 addr)
{
	const struct symbol *symbol = object_symbol(object, addr);
	struct object_state *state = state_of(object);
	u64 link;

	if (symbol)
		return by_name(symbol->name);
	if (state->embedded && embedded_startup(state->embedded, addr))
		return embedded_startup(state->embedded, addr);
	if (object->desc.kind != OBJECT_FILE || !object_link_address(state, addr, &link))
		return STARTUP_UNKNOWN;
	if (state->binary->entry && link - state->binary->entry < ENTRY_SIZE)
		return STARTUP_ROOT;
	if (precedes_starter(state, link))
		return STARTUP_CODE;
	/* A static program has the C library in it, with no name to tell it by. */
	return state->binary->dynamic ? STARTUP_NOT : STARTUP_UNKNOWN;
}
