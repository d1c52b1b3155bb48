// SPDX-License-Identifier: GPL-2.0
/* The sites on a function's exits, and those by which capture/probes/gate.h follows a call. */
#include "capture/probes/place-exits.h"

#include "base/search.h"
#include "capture/probes/arguments.h"
#include "capture/probes/exits.h"
#include "capture/probes/gate.h"
#include "decode/trace/probe-fields.h"

/* The callers of a function are looked for behind this many tail calls. */
#define MAX_TAIL_CALLERS 3

/* These functions of every program jump to a library of transactional memory, if that is there. */
static bool is_startup_stub(const struct copy *copy)
{
	return !strcmp(copy->symbol, "frame_dummy") || strstr(copy->symbol, "register_tm_clones");
}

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
	if (is_startup_stub(copy))
		return;
	if (exits->doubt == DOUBT_INTERPOSED)
		return placer_warn(
			placer,
			"not all exits of %s may be found, as it makes a tail call to %s: it will have no return in a process that overrides that, as by LD_PRELOAD; -p finds such a definition",
			copy->name, exits->import);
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
		     result_add(site ? &site->values : &unused,
				die && result_type(die, convention, &type) ? &type : NULL, language,
				false);

	vec_free(&unused);
	return found;
}

static struct placed_site *placed_at(struct placer *placer, enum role role, struct code_place place)
{
	struct placed_site wanted = { .key = { place.program, place.addr, role, 0 } };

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

/*
 * The site of @exit for the call that lies behind @level others in a chain of tail calls. It is added
 * unless another function leads there too.
 */
static struct site *exit_site(struct placer *placer, const struct copy *copy,
			      const struct exit *exit, u32 level, bool *added)
{
	struct placed_site wanted = { .key = { exit->program, exit->addr, ROLE_EXIT, level } };
	struct placed_site *placed = table_add(&placer->placed, &wanted.key);
	struct sites *sites = &placer->placement->sites[ROLE_EXIT];
	struct site *site;

	*added = !placed->site;
	if (placed->site)
		return &sites->items[placed->site - 1];
	site = program_site(placer->request, sites, exit->program, exit->addr, copy->name);
	site->level = level;
	site->in_caller = exit->in_caller;
	placed->site = sites->len;
	if (exit->program != copy->program && placer->request->files.targets->all)
		warnings_add(
			placer->request->warnings,
			"%s makes tail calls into %s, so every process that runs that code is slowed; -p spares the others",
			placer->request->text, exit->program->path);
	if (level)
		site_set_number(placer->request, site, PROBE_SITE, "u16", level);
	if (exit->in_caller)
		site_set_number(placer->request, site, PROBE_POPPED, "u8", RETURN_POPS);
	placer_set_frame(placer, site, ROLE_EXIT,
			 program_on_goroutine(copy->program, copy->start) &&
				 program_on_goroutine(exit->program, exit->addr));
	return site;
}

static bool is_own_exit(const struct copy *copy, const struct exit *exit)
{
	return exit->program == copy->program && exit->addr - copy->start < copy->end - copy->start;
}

/* Readers give one record to each call that it ends. Returns whether @copy has a result. */
static bool add_call_exit(struct placer *placer, struct copy *copy, const struct exit *exit)
{
	bool added;
	struct site *site = exit_site(placer, copy, exit, 0, &added);
	/* A shared exit has the type of the function that it lies in, if that is probed. */
	bool typed = !is_own_exit(copy, exit) && values_find(&site->values, PROBE_RESULT);

	if (add_result(exit->jumps || typed ? NULL : site, copy))
		return true;
	if (!is_own_exit(copy, exit))
		values_set(&site->values, (struct value){ .name = PROBE_ABSENT });
	return false;
}

/* Leaves @site without the value @name, unless @other has it alike. */
static void keep_if_shared(struct site *site, const struct site *other, const char *name)
{
	const struct value *a = values_find(&site->values, name),
			   *b = values_find(&other->values, name);

	if (a && (!b || strcmp(a->place ?: "", b->place ?: "") != 0 ||
		  strcmp(a->fetched_as ?: "", b->fetched_as) != 0 ||
		  strcmp(type_name(&a->type), type_name(&b->type)) != 0))
		values_set(&site->values, (struct value){ .name = name });
}

/* A uretprobe's record is of one call, so it has only what holds for all that it may be of. */
static void add_return(struct placer *placer, struct copy *copy, const struct exit *exit, u32 level)
{
	static const char *const names[] = { PROBE_FUNCTION, PROBE_RESULT, PROBE_RESULT_32 };
	struct site other = {};
	bool added;
	struct site *site = exit_site(placer, copy, exit, level, &added);

	placer_set_function(placer, added ? site : &other, copy->name);
	if (!exit->jumps)
		add_result(added ? site : &other, copy);
	for (size_t i = 0; !added && i < ARRAY_SIZE(names); i++)
		keep_if_shared(site, &other, names[i]);
	vec_free(&other.values);
}

/* Whether a call comes to @exit, one of @exits, only through the entry of another that is probed. */
static bool is_behind_entry(struct placer *placer, const struct copy *copy,
			    const struct exits *exits, const struct exit *exit)
{
	vec_for_each(callee, &exits->callees) {
		const struct copy *probed = copy_at(&placer->copies, callee->program, callee->addr);

		if (probed && probed->entry && probed != copy && is_own_exit(probed, exit))
			return true;
	}
	return false;
}

static void add_returns(struct placer *placer, struct copy *copy, const struct exits *exits,
			const struct exit *exit)
{
	u32 levels = is_own_exit(copy, exit) && !exits->cyclic ? 1 : copy->chain;

	for (u32 level = levels > 1 && is_behind_entry(placer, copy, exits, exit); level < levels;
	     level++)
		add_return(placer, copy, exit, level);
}

static bool is_cyclic(struct placer *placer, struct copy *copy)
{
	struct exits exits;

	if (!copy->knows_cyclic) {
		exits_find(&exits, &placer->request->files, copy->program, copy->start);
		copy->cyclic = exits.cyclic;
		copy->knows_cyclic = true;
		exits_free(&exits);
	}
	return copy->cyclic;
}

/* The most calls of probed functions that may be under way in the frame of @copy. */
static u32 longest_chain(struct placer *placer, const struct copy *copy, const struct exits *exits)
{
	u32 length = exits->cyclic ? MAX_CHAIN : 1;

	vec_for_each(callee, &exits->callees) {
		struct copy *probed = copy_at(&placer->copies, callee->program, callee->addr);

		if (length < MAX_CHAIN && probed && probed != copy && probed->entry &&
		    probed->kind != COPY_PART)
			length = is_cyclic(placer, probed) ? MAX_CHAIN : length + 1;
	}
	return length;
}

u32 placer_add_exits(struct placer *placer, struct copy *copy)
{
	struct exits exits;
	u32 tail = 0;

	exits_find(&exits, &placer->request->files, copy->program, copy->start);
	copy->cyclic = exits.cyclic;
	copy->knows_cyclic = true;
	warn_of_exits(placer, copy, &exits);
	copy->chain = is_call_tree(placer->request) || placer->placement->go ?
			      1 :
			      longest_chain(placer, copy, &exits);
	/* Assembly that an IFUNC chooses shares its tail with other functions. */
	placer->placement->pairs |= exits.shared || copy->chooser;
	vec_for_each(exit, &exits.all) {
		copy->jumps |= exit->jumps;
		if (!is_call_tree(placer->request))
			add_returns(placer, copy, &exits, exit);
		else if (!add_call_exit(placer, copy, exit))
			tail = PROBE_RETURNS_NOTHING;
	}
	if (!placer->placement->go)
		add_tail_calls(placer, copy, &exits);
	exits_free(&exits);
	return tail | (exits.shared ? PROBE_MAKES_TAIL_CALLS : 0) |
	       (exits.cyclic || copy->jumps ? PROBE_MAKES_TAIL_CALLS | PROBE_TAIL_CALLS_ITSELF : 0);
}

/* A pointer may lead back to @copy any number of times before @call returns. */
static void add_exit_in_caller(struct placer *placer, struct copy *copy,
			       const struct instruction *call, const struct instructions *caller)
{
	struct placement *placement = placer->placement;
	u64 addr = call->addr + call->size;
	struct exit exit = { copy->program, addr, .in_caller = true };

	if (is_call_tree(placer->request))
		add_call_exit(placer, copy, &exit);
	for (u32 level = 0; !is_call_tree(placer->request) && level < gate_most_sites(true);
	     level++)
		add_return(placer, copy, &exit, level);
	vec_push(&placement->ended_in_caller, gate_call_key(copy->entry, addr));
	placement->pairs = true;
	vec_for_each(insn, caller) {
		if ((insn == call || (goes_to_target(insn) && insn->target == addr)) &&
		    !insn->unfit)
			add_hidden(placer, ROLE_BYPASS,
				   (struct code_place){ copy->program, insn->addr }, copy);
	}
}

/* A function that is @copy, or that makes a tail call which leads there. */
struct way_in {
	u64 start;
	struct copy *copy;
};

struct ways_in {
	struct way_in *items;
	size_t len, room;
};

/* Whether the instruction after @call can be an exit, as it is no function's own. */
static bool may_end_there(struct placer *placer, const struct call_search *search,
			  const struct instruction *call, struct program *program)
{
	size_t site = placed_at(placer, ROLE_EXIT,
				(struct code_place){ program, call->addr + call->size })
			      ->site;

	return call < vec_last(&search->code) && !call[1].unfit &&
	       placer->placement->ended_in_caller.len < MAX_ENDED_IN_CALLER &&
	       (!site || placer->placement->sites[ROLE_EXIT].items[site - 1].in_caller);
}

/* Adds the exits after the calls of @ways, and replaces those with the functions that jump to them. */
static void add_exits_after_calls(struct placer *placer, struct program *program,
				  struct ways_in *ways)
{
	struct addresses starts = {};
	struct call_search search = { .program = program, .starts = &starts };
	const struct instruction *call;
	struct ways_in outer = {};

	vec_sort(ways, compare_u64);
	vec_for_each(way, ways)
		vec_push(&starts, way->start);
	while ((call = call_search_next(&search))) {
		size_t first = count_leading(i, ways->len, ways->items[i].start < call->target);

		for (size_t i = first; i < ways->len && ways->items[i].start == call->target; i++) {
			struct copy *copy = ways->items[i].copy;

			if (call->kind == INSN_CALL &&
			    may_end_there(placer, &search, call, program))
				add_exit_in_caller(placer, copy, call, &search.code);
			else if (call->kind != INSN_CALL && search.caller.start != call->target &&
				 outer.len < MAX_ENDED_IN_CALLER)
				vec_push(&outer, { search.caller.start, copy });
		}
	}
	vec_free(&starts);
	vec_free(ways);
	*ways = outer;
}

void placer_add_exits_in_callers(struct placer *placer, struct program *program)
{
	struct ways_in ways = {};

	vec_for_each(copy, &placer->copies) {
		if (copy->program == program && copy->jumps && !placer->placement->go)
			vec_push(&ways, { copy->start, copy });
	}
	for (int depth = 0; ways.len && depth <= MAX_TAIL_CALLERS; depth++)
		add_exits_after_calls(placer, program, &ways);
	vec_free(&ways);
}

static int compare_levels(const void *left, const void *right)
{
	const struct site *a = left, *b = right;

	return compare(b->level, a->level) ?: compare(a->offset, b->offset);
}

void placer_order_exits(struct placer *placer)
{
	struct placement *placement = placer->placement;
	bool chains = false;

	vec_for_each(site, &placement->sites[ROLE_EXIT])
		chains |= site->level;
	placement->counts_tail_calls =
		chains && !is_call_tree(placer->request) && placement->sites[ROLE_TAIL_JUMP].len;
	vec_sort(&placement->sites[ROLE_EXIT], compare_levels);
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
