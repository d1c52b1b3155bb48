// SPDX-License-Identifier: GPL-2.0
/* What the placing of probes in programs and in the kernel has in common. */
#include "capture/probes/placement.h"

#include "capture/probes/arguments.h"
#include "capture/probes/conditions.h"
#include "decode/trace/probe-fields.h"

/* As DWARF numbers it. */
#define X86_STACK_POINTER 7
#define X86_PUSH_RBP 0x55
#define X86_ENDBR64 "\xf3\x0f\x1e\xfa"

struct placement *placement_new(struct probe_request *request)
{
	vec_push(&request->placements, { .name = request->text });
	return vec_last(&request->placements);
}

void placement_free(struct placement *placement)
{
	for (enum role role = 0; role < NR_ROLES; role++)
		sites_free(&placement->sites[role]);
	words_free(&placement->functions);
	vec_free(&placement->splits);
	words_free(&placement->modules);
	vec_free(&placement->ended_in_caller);
}

u32 placement_function(struct placement *placement, const char *name)
{
	struct words *functions = &placement->functions;

	for (size_t i = functions->len; i; i--) {
		if (!strcmp(functions->items[i - 1], name))
			return i - 1;
	}
	vec_push(functions, xstrdup(name));
	return functions->len - 1;
}

int placement_check_size(const struct probe_request *request, size_t functions)
{
	if (functions <= MAX_FUNCTIONS)
		return 0;
	return error_set(
		request->err, E2BIG,
		"%s matches %zu functions, and the limit is %d: narrow the glob, with the help of 'profring-read --list GLOB'",
		request->text, functions, MAX_FUNCTIONS);
}

void request_list(struct probe_request *request, const char *pattern, const char *name)
{
	vec_push(&request->listed,
		 xasprintf("%.*s%s", (int)(pattern - request->text), request->text, name));
}

void request_warn_if_inexact(const struct probe_request *request, const struct instances *instances,
			     bool cloned)
{
	if (instances->inexact || (instances->abstract && !cloned))
		warnings_add(
			request->warnings,
			"%s: the count may be too low or too high, as the compiler has inlined calls, and may have folded, merged or vectorized some without a mark%s; build with -fno-inline, or mark the function //go:noinline or #[inline(never)]",
			request->text,
			instances->by_llvm ? ", and LLVM may misplace an argument" : "");
}

void request_warn_of_inlined_exits(const struct probe_request *request, const char *function,
				   bool glob)
{
	warnings_add(request->warnings,
		     "%s: the calls of %s%s that the compiler has inlined have no exits, and %s",
		     request->text, function, glob ? " and the like" : "",
		     request->entries ? "are left out" : "will have no return");
}

void site_set_number(struct probe_request *request, struct site *site, const char *name,
		     const char *type, u64 number)
{
	values_set(&site->values,
		   (struct value){ .name = name,
				   .place = strings_addf(&request->texts, "\\%llu", number),
				   .fetched_as = type });
}

void site_set_condition(struct probe_request *request, struct site *site, u32 condition)
{
	if (!condition)
		return;
	site_set_number(request, site, PROBE_CONDITION, "u32", condition);
	vec_push(&site->values, { .name = PROBE_TESTED,
				  .place = condition_register(condition, &request->texts),
				  .fetched_as = "x64" });
}

void site_set_frame(struct probe_request *request, struct site *site, enum role role, u64 identity)
{
	vec_push(&site->values,
		 { .name = strings_addf(&request->texts, "%s%08x",
					role == ROLE_EXIT ? PROBE_EXIT_FRAME : PROBE_ENTRY_FRAME,
					(u32)identity),
		   .place = "%sp",
		   .fetched_as = "x64" });
}

/*
 * Gives a site its function's return address if that function has no frame at @addr, where frame
 * pointers pass over its caller. Go's rules go by the stack pointer even where it has a frame.
 */
static void set_hidden_caller(struct probe_request *request, struct site *site,
			      const struct program *program, u64 addr)
{
	const u8 *code = image_bytes(program->image, addr, strlen(X86_ENDBR64));
	struct frame_rule rule;
	const struct frame_step *cfa = program_cfa(program, addr, &rule);

	if (!cfa || cfa->base != X86_STACK_POINTER || !rule.nr_steps || rule.signal ||
	    (program_is_go(program, addr) && cfa->offset != RETURN_POPS))
		return;
	vec_push(&site->values, { .name = PROBE_CALLER,
				  .place = strings_addf(&request->texts, "%+lld(%%sp)",
							(s64)cfa->offset - RETURN_POPS),
				  .fetched_as = "x64" });
	site_set_number(
		request, site, PROBE_PROLOGUE, "u8",
		code && (*code == X86_PUSH_RBP || !memcmp(code, X86_ENDBR64, strlen(X86_ENDBR64))));
}

struct site *program_site(struct probe_request *request, struct sites *sites,
			  struct program *program, u64 addr, const char *function)
{
	u64 offset = image_offset(program->image, addr);

	program->probed = true;
	/* tracefs cannot take a path with a blank in it, but follows a descriptor's link. */
	vec_push(sites, { .where = strings_addf(&request->texts, "/proc/self/fd/%d:0x%llx",
						program->fd, offset),
			  .offset = offset,
			  .function = function });
	if (request->chains && program->image->machine == EM_X86_64)
		set_hidden_caller(request, vec_last(sites), program, addr);
	return vec_last(sites);
}
