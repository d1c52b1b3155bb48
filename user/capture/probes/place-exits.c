// SPDX-License-Identifier: GPL-2.0
/* The sites on a function's exits, and those by which capture/probes/gate.h follows a call. */
#include "capture/probes/place-exits.h"

#include "capture/probes/arguments.h"
#include "capture/probes/exits.h"
#include "capture/probes/gate.h"
#include "decode/trace/probe-fields.h"

static void warn_of_exits(struct placer *placer, const struct copy *copy, const struct exits *exits)
{
	static const char *const reasons[] = {
		[DOUBT_TAIL_CALL] =
			"is a tail call to code that is chosen at run time: unless the same file calls the function by name, such a call ends at the jump, with no retval",
		[DOUBT_INDIRECT_JUMP] =
			"is a jump that may be a tail call: such a call will have no return",
		[DOUBT_UNFIT] =
			"is an exit that the kernel cannot probe: such a call will have no return",
		[DOUBT_UNREADABLE] =
			"is code that cannot be followed: a call that goes there will have no return",
	};
	struct code_symbol function = { .name = "" };

	if (!exits->doubt) {
		if (!exits->all.len && !placer->pattern.glob && copy->kind == COPY_WHOLE)
			placer_warn(placer, "%s has no exits, as it never returns", copy->symbol);
		return;
	}
	program_function(exits->doubt_program, exits->doubt_addr, &function);
	if (!*function.name)
		function = (struct code_symbol){ .name = basename(exits->doubt_program->path) };
	placer_warn(placer, "not all exits of %s can be found, as %s+0x%llx %s", copy->name,
		    function.name, exits->doubt_addr - function.start, reasons[exits->doubt]);
}

/*
 * Returns whether @copy has a result, and gives that to @site unless it is NULL. gcc's and LLVM's
 * copies may return less than the source says.
 */
static bool add_result(struct site *site, struct copy *copy)
{
	enum convention convention = copy_convention(&(struct copy){
		.program = copy->program, .symbol = copy->symbol, .start = copy->start });
	Dwarf_Die *die = copy->die.addr ? &copy->die : NULL;
	enum language language = convention == CONVENTION_GO ? LANGUAGE_GO :
				 die			     ? language_of(die) :
							       LANGUAGE_C;
	struct values unused = {};
	struct data_type type;
	bool found = convention != CONVENTION_UNKNOWN && !copy->lacks_result &&
		     !strstr(copy->symbol, ".isra") &&
		     result_add(site ? &site->values : &unused,
				die && result_type(die, convention, &type) ? &type : NULL, language,
				false);

	vec_free(&unused);
	return found;
}

static struct placed_site *placed_at(struct placer *placer, enum role role, struct code_place place)
{
	struct placed_site wanted = { .key = { place.program, place.addr, role } };

	return table_add(&placer->placed, &wanted.key);
}

/* Adds a site whose records only the gate sees. */
static void add_hidden(struct placer *placer, enum role role, struct code_place place,
		       const struct copy *copy)
{
	struct placed_site *placed = placed_at(placer, role, place);
	struct sites *sites = &placer->placement->sites[role];

	if (place.addr && !placed->site) {
		program_site(placer->request, sites, place.program, place.addr, copy->name);
		placed->site = sites->len;
	}
}

static void add_tail_calls(struct placer *placer, const struct copy *copy,
			   const struct exits *exits)
{
	vec_for_each(jump, &exits->jumps) {
		if (placed_at(placer, ROLE_REENTRY, jump->from)->site)
			continue;
		add_hidden(placer, ROLE_TAIL_JUMP, jump->from, copy);
		add_hidden(placer, ROLE_NO_JUMP,
			   (struct code_place){ jump->from.program, jump->otherwise }, copy);
		placer->placement->pairs = true;
	}
	vec_for_each(callee, &exits->callees) {
		const struct copy *probed = copy_at(&placer->copies, callee->program, callee->addr);

		if (!probed || !probed->entry)
			add_hidden(placer, ROLE_CALLEE, *callee, copy);
	}
}

/* The site of @exit, which is added unless another function leads there too. */
static struct site *exit_site(struct placer *placer, const struct copy *copy,
			      const struct exit *exit)
{
	struct placed_site *placed =
		placed_at(placer, ROLE_EXIT, (struct code_place){ exit->program, exit->addr });
	struct sites *sites = &placer->placement->sites[ROLE_EXIT];
	struct site *site;

	if (placed->site) {
		site = &sites->items[placed->site - 1];
		if (site->function != copy->name && values_find(&site->values, PROBE_FUNCTION))
			values_set(&site->values, (struct value){ .name = PROBE_FUNCTION });
		return site;
	}
	site = program_site(placer->request, sites, exit->program, exit->addr, copy->name);
	placed->site = sites->len;
	if (exit->program != copy->program && placer->request->files.targets->all)
		warnings_add(
			placer->request->warnings,
			"%s makes tail calls into %s, so every process that runs that code is slowed; -p spares the others",
			placer->request->text, exit->program->path);
	if (!is_call_tree(placer->request))
		placer_set_function(placer, site, copy->name);
	placer_set_frame(placer, site, ROLE_EXIT,
			 program_on_goroutine(copy->program, copy->start) &&
				 program_on_goroutine(exit->program, exit->addr));
	return site;
}

u32 placer_add_exits(struct placer *placer, struct copy *copy)
{
	struct exits exits;
	u32 tail = 0;

	exits_find(&exits, &placer->request->files, copy->program, copy->start);
	warn_of_exits(placer, copy, &exits);
	/* Assembly that an IFUNC chooses shares its tail with other functions. */
	placer->placement->pairs |= exits.shared || copy->chooser;
	vec_for_each(exit, &exits.all) {
		struct site *site = exit_site(placer, copy, exit);
		bool own = exit->program == copy->program &&
			   exit->addr - copy->start < copy->end - copy->start;

		copy->jumps |= exit->jumps;
		/* A shared exit has the type of the function that it lies in, if that is probed. */
		if (!add_result(exit->jumps || (!own && values_find(&site->values, PROBE_RESULT)) ?
					NULL :
					site,
				copy))
			tail = PROBE_RETURNS_NOTHING;
		if (tail && exits.shared)
			values_set(&site->values, (struct value){ .name = PROBE_ABSENT });
	}
	if (!placer->placement->go)
		add_tail_calls(placer, copy, &exits);
	exits_free(&exits);
	return tail | (exits.shared || copy->jumps ? PROBE_MAKES_TAIL_CALLS : 0) |
	       (exits.cyclic ? PROBE_MAKES_TAIL_CALLS | PROBE_TAIL_CALLS_ITSELF : 0);
}

static void add_exit_in_caller(struct placer *placer, struct copy *copy, u64 addr,
			       const struct instructions *caller)
{
	struct placement *placement = placer->placement;
	struct site *site = exit_site(placer, copy, &(struct exit){ copy->program, addr, false });

	add_result(site, copy);
	site_set_number(placer->request, site, PROBE_POPPED, "u8", RETURN_POPS);
	vec_push(&placement->ended_in_caller, gate_call_key(copy->entry, addr));
	placement->pairs = true;
	vec_for_each(insn, caller) {
		if (goes_to_target(insn) && insn->target == addr && !insn->unfit)
			add_hidden(placer, ROLE_BYPASS,
				   (struct code_place){ copy->program, insn->addr }, copy);
	}
}

void placer_add_exits_in_callers(struct placer *placer, struct program *program)
{
	struct addresses starts = {};
	struct call_search search = { .program = program, .starts = &starts };
	const struct instruction *call;

	vec_for_each(copy, &placer->copies) {
		if (copy->program == program && copy->jumps && !placer->placement->go)
			vec_push(&starts, copy->start);
	}
	while ((call = call_search_next(&search))) {
		struct code_place back = { program, call->addr + call->size };

		if (call->kind == INSN_CALL && call < vec_last(&search.code) && !call[1].unfit &&
		    !placed_at(placer, ROLE_EXIT, back)->site &&
		    placer->placement->ended_in_caller.len < MAX_ENDED_IN_CALLER)
			add_exit_in_caller(placer, copy_at(&placer->copies, program, call->target),
					   back.addr, &search.code);
	}
	vec_free(&starts);
}

void placer_add_reentries(struct placer *placer, const struct copy *copy)
{
	struct placement *placement = placer->placement;
	struct instructions jumps = {};

	copies_reentries(&placer->copies, copy, &jumps);
	vec_for_each(jump, &jumps) {
		add_hidden(placer, ROLE_REENTRY, (struct code_place){ copy->program, jump->addr },
			   copy);
		if (jump->kind == INSN_BRANCH && jump->addr + jump->size < copy->end)
			add_hidden(placer, ROLE_NO_JUMP,
				   (struct code_place){ copy->program, jump->addr + jump->size },
				   copy);
		placement->pairs |= placer->request->exits && jump->kind == INSN_CALL;
	}
	vec_free(&jumps);
}
