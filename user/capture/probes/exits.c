// SPDX-License-Identifier: GPL-2.0
/* Following a function's control flow to its exits, through cold parts, tail calls and the PLT. */
#include "capture/probes/exits.h"

#include <fnmatch.h>

#include "base/table.h"
#include "capture/probes/names.h"
#include "resolve/elf/cfi-rules.h"
#include "resolve/elf/symtab.h"

/* No stub of a PLT is longer. */
#define STUB_SIZE 24
/* How far code is followed that has neither a symbol nor unwind rules, such as a linker's veneer. */
#define UNKNOWN_SIZE 4096
/* Tail calls that lead through more functions than this are not followed further. */
#define MAX_FOLLOWED 1024

struct visit {
	struct code_place key;
	bool queued, is_exit;
	/* Of the code that starts here, or NULL. */
	struct walk *walk;
};

struct search {
	struct exits *exits;
	struct probe_files *files;
	/* Where imports are looked for, once one has been met. */
	struct programs scope;
	bool whole_scope;
	TABLE(struct visit) visits;
	VEC(struct code_place) queue;
	size_t nr_walks;
	/* The function that was asked for. */
	struct program *program;
	struct code_symbol function;
	bool has_unfit_jump;
};

/* One function, or one part of a function, that is being walked. */
struct walk {
	struct search *search;
	struct program *program;
	struct code_symbol function;
	struct instructions code;
	bool *reached;
	/* @code is all of the function, so what nothing is seen to lead to is code too. */
	bool whole;
	/* It is no stub or veneer, which the calls of other functions pass too. */
	bool bounded;
	bool reached_all, read_tables;
	VEC(const struct instruction *) pending, indirect;
};

static void doubt(struct search *search, enum exit_doubt why, const struct program *program,
		  u64 addr)
{
	struct exits *exits = search->exits;

	if (why <= exits->doubt)
		return;
	exits->doubt = why;
	exits->doubt_program = program;
	exits->doubt_addr = addr;
}

static void enqueue(struct search *search, struct program *program, u64 addr)
{
	struct code_place place = { program, addr };
	struct visit *visit = table_add(&search->visits, &place);

	search->exits->cyclic |=
		visit->queued && program == search->program && addr == search->function.start;
	if (!visit->queued)
		vec_push(&search->queue, place);
	visit->queued = true;
}

/* With @jumps, it is a tail call. */
static void add_exit(struct walk *walk, const struct instruction *insn, bool jumps)
{
	struct search *search = walk->search;
	struct visit *visit =
		table_add(&search->visits, (&(struct code_place){ walk->program, insn->addr }));

	if (insn->unfit || jumps)
		doubt(search, insn->unfit ? DOUBT_UNFIT : DOUBT_TAIL_CALL, walk->program,
		      insn->addr);
	if (!insn->unfit && !visit->is_exit)
		vec_push(&search->exits->all, { walk->program, insn->addr, .jumps = jumps });
	visit->is_exit = true;
}

/* Whether the unwind rules say that more than the return address is on the stack at @addr. */
static bool has_frame(const struct program *program, u64 addr)
{
	bool arm64 = program->image->machine == EM_AARCH64;
	struct frame_rule rule;

	if (!(program->go && gopclntab_rule(program->go, addr, &rule)) &&
	    !cfi_rule(&program->cfi, addr, &rule))
		return false;
	return rule.cfa.base != (arm64 ? 31 : 7) || rule.cfa.offset != (arm64 ? 0 : 8);
}

static bool is_part_name(const char *symbol)
{
	enum copy_kind kind;

	symbol_stem(symbol, &kind);
	return kind == COPY_COLD;
}

/* False if the end is only a guess. */
static bool find_bounds(const struct program *program, u64 addr, struct code_symbol *function)
{
	*function = (struct code_symbol){ .start = addr, .end = addr, .name = "" };
	vec_for_each(section, &program->image->sections) {
		bool stub = section_is_plt(section);

		if (!(section->flags & SHF_EXECINSTR) || addr - section->addr >= section->size)
			continue;
		function->end = min(addr + (stub ? STUB_SIZE : UNKNOWN_SIZE),
				    section->addr + section->size);
		if (stub)
			return false;
	}
	return program_function(program, addr, function);
}

/* Notes @insn if it may go on at the start of a function. @target is 0 if that is chosen at run time. */
static void note_jump(struct walk *walk, const struct instruction *insn, u64 target)
{
	const struct instruction *next = instruction_at(&walk->code, insn->addr + insn->size);
	struct code_symbol callee;

	if (!walk->bounded || (target > walk->function.start && target < walk->function.end) ||
	    (target && find_bounds(walk->program, target, &callee) &&
	     (callee.start != target || is_part_name(callee.name) ||
	      has_frame(walk->program, target))))
		return;
	if (insn->unfit)
		walk->search->has_unfit_jump = true;
	else
		vec_push(&walk->search->exits->jumps,
			 { { walk->program, insn->addr },
			   insn->kind == INSN_BRANCH && next && !next->unfit ? next->addr : 0 });
}

/*
 * What @insn comes to. Against speculation, a return or an indirect jump may be made by a thunk, which
 * calls over an endless loop and then drops or replaces the return address.
 */
static enum instruction_kind effect_of(const struct program *program,
				       const struct instruction *insn)
{
	static const char call_and_loop[] = "\xe8\x07\0\0\0\xf3\x90\x0f\xae\xe8\xeb\xf9";
	static const char drop_and_return[] = "\x48\x8d\x64\x24\x08\xc3";
	u64 thunk = insn->kind == INSN_JUMP ? insn->target : insn->addr;
	size_t len = sizeof(call_and_loop) - 1;
	struct code_symbol function;
	const u8 *code;

	if (insn->kind != INSN_JUMP && insn->kind != INSN_CALL)
		return insn->kind;
	code = image_bytes(program->image, thunk, len + 1);
	if (code && !memcmp(code, call_and_loop, len)) {
		code = image_bytes(program->image, thunk + len, strlen(drop_and_return));
		return code && !memcmp(code, drop_and_return, strlen(drop_and_return)) ?
			       INSN_RETURN :
			       INSN_INDIRECT_JUMP;
	}
	if (insn->kind == INSN_JUMP && program_function(program, insn->target, &function) &&
	    (strstr(function.name, "_indirect_thunk") || strstr(function.name, "_retpoline_")))
		return INSN_INDIRECT_JUMP;
	return insn->kind;
}

static void reach(struct walk *walk, u64 addr)
{
	const struct instruction *insn = instruction_at(&walk->code, addr);
	struct code_symbol next;

	/* Assembly jumps over a LOCK prefix where it can, to the same instruction without it. */
	if (!insn && (insn = instruction_at(&walk->code, addr - 1)) && !insn->unfit)
		insn = NULL;
	/* A path that the compiler knows is never taken leads to the end of the function. */
	if (addr == walk->function.end && !program_function(walk->program, addr, &next))
		return;
	if (!insn || addr >= walk->function.end) {
		enqueue(walk->search, walk->program, addr);
	} else if (!walk->reached[insn - walk->code.items]) {
		walk->reached[insn - walk->code.items] = true;
		vec_push(&walk->pending, insn);
	}
}

/* Padding, or the end of the function, follows a call that does not return. */
static bool ends_function(const struct walk *walk, const struct instruction *insn)
{
	const struct instruction *end = walk->code.items + walk->code.len;

	for (insn++; insn < end && insn->kind == INSN_NOP;)
		insn++;
	return insn == end && end[-1].addr + end[-1].size == walk->function.end;
}

/* Assembly runs on into the next function, over padding that no symbol may cover. */
static void run_on(struct walk *walk, const struct instruction *last)
{
	const struct instruction *end = last;
	struct instructions padding = {};
	u64 addr = walk->function.end;

	while (last > walk->code.items && last->kind == INSN_NOP)
		last--;
	/* A compiler pads a path that is never taken, which a branch leads to. */
	if ((last != end &&
	     (last->kind != INSN_PLAIN || !walk->reached[last - walk->code.items])) ||
	    has_frame(walk->program, last->addr))
		return;
	program_decode(walk->program, addr, ALIGN(addr, 64), &padding);
	vec_for_each(insn, &padding) {
		if (insn->addr == addr && insn->kind == INSN_NOP)
			addr += insn->size;
	}
	vec_free(&padding);
	note_jump(walk, last, addr);
	enqueue(walk->search, walk->program, addr);
}

/* The return instruction that ends a thunk within the function is no further exit. */
static void pass_over_thunk(struct walk *walk, const struct instruction *call)
{
	for (size_t i = call - walk->code.items; i < walk->code.len; i++) {
		walk->reached[i] = true;
		if (walk->code.items[i].kind == INSN_RETURN)
			return;
	}
}

static void follow(struct walk *walk)
{
	while (walk->pending.len) {
		const struct instruction *insn = walk->pending.items[--walk->pending.len];
		enum instruction_kind effect = effect_of(walk->program, insn);
		u64 next = insn->addr + insn->size;

		if (effect == INSN_RETURN) {
			add_exit(walk, insn, false);
		} else if (effect == INSN_INDIRECT_JUMP) {
			vec_push(&walk->indirect, insn);
		} else if (goes_to_target(insn)) {
			note_jump(walk, insn, insn->target);
			reach(walk, insn->target);
		}
		if (insn->kind == INSN_CALL && effect != INSN_CALL)
			pass_over_thunk(walk, insn);
		if (effect != insn->kind || !falls_through(insn) ||
		    (insn->kind == INSN_CALL && ends_function(walk, insn)))
			continue;
		if (next < walk->function.end)
			reach(walk, next);
		else
			run_on(walk, insn);
	}
}

static bool is_unreached(const struct walk *walk, const struct instruction *insn)
{
	return !walk->reached[insn - walk->code.items] && insn->kind != INSN_NOP &&
	       insn->kind != INSN_TRAP;
}

/* Takes in the code that only a table or the unwinder leads to. */
static void reach_the_rest(struct walk *walk)
{
	if (walk->reached_all)
		return;
	walk->reached_all = true;
	vec_for_each(insn, &walk->code) {
		if (is_unreached(walk, insn))
			reach(walk, insn->addr);
		follow(walk);
	}
}

/* Whether @addr is an instruction in a part that the compiler has split off some function. */
static bool is_in_cold_part(const struct program *program, u64 addr)
{
	struct instructions code = {};
	struct code_symbol part;
	bool found = program_function(program, addr, &part) &&
		     (*part.name ? is_part_name(part.name) :
				   addr != part.start || has_frame(program, addr)) &&
		     program_decode(program, part.start, part.end, &code) &&
		     instruction_at(&code, addr);

	vec_free(&code);
	return found;
}

/* Without symbols and unwind rules, a cold part cannot be told from the bytes after a table. */
static bool may_be_unknown_part(const struct walk *walk, u64 addr)
{
	struct code_symbol function;
	struct frame_rule rule;

	return !cfi_rule(&walk->program->cfi, walk->function.start, &rule) && !walk->program->go &&
	       !find_bounds(walk->program, addr, &function) && function.end > addr;
}

/* A table of addresses, or of offsets from its start, ends at the first that leads to no case. */
static void follow_table(struct walk *walk, u64 table, u32 size)
{
	const u8 *entry;

	for (u64 at = table; (entry = image_bytes(walk->program->image, at, size)); at += size) {
		u64 addr = size == sizeof(u64) ? *(const unaligned_u64 *)entry :
						 table + (s32) * (const unaligned_u32 *)entry;

		if (instruction_at(&walk->code, addr))
			continue;
		if (is_in_cold_part(walk->program, addr)) {
			enqueue(walk->search, walk->program, addr);
		} else if (addr != walk->function.end) {
			if (may_be_unknown_part(walk, addr))
				doubt(walk->search, DOUBT_UNREADABLE, walk->program, addr);
			return;
		}
	}
}

/* The cases of a switch may lie in a cold part that no direct jump leads to. */
static void reach_cases(struct walk *walk, const struct instruction *jump)
{
	reach_the_rest(walk);
	if (jump->target && jump->kind == INSN_INDIRECT_JUMP) {
		follow_table(walk, jump->target, sizeof(u64));
		return;
	}
	for (size_t i = 0; !walk->read_tables && i < walk->code.len; i++) {
		const struct instruction *insn = &walk->code.items[i];

		if (insn->kind == INSN_PLAIN && insn->target > walk->function.end)
			follow_table(walk, insn->target, sizeof(u32));
	}
	walk->read_tables = true;
}

/* These functions of the C and C++ libraries never return. */
static bool ends_path(const char *import)
{
	static const char names[] =
		" abort exit _exit _Exit pthread_exit err errx longjmp _longjmp siglongjmp"
		" __longjmp_chk __assert_fail __stack_chk_fail _Unwind_Resume __cxa_throw"
		" __cxa_rethrow __cxa_throw_bad_array_new_length __cxa_bad_cast _ZSt9terminatev ";
	char word[64];

	snprintf(word, sizeof(word), " %s ", import);
	return strstr(names, word) || !fnmatch("_ZSt[0-9][0-9]__throw_*", import, 0);
}

/* Follows a jump through the global offset table into every function that it may lead to. */
static bool follow_import(struct walk *walk, u64 slot)
{
	struct search *search = walk->search;
	struct addresses targets = {};
	const char *name = program_import(walk->program, slot, &targets);
	size_t found = targets.len + (name && !search->files && ends_path(name));

	vec_for_each(target, &targets)
		enqueue(search, walk->program, *target);
	if (name && search->files && !search->scope.len)
		search->whole_scope =
			probe_files_scope(search->files, search->program, &search->scope);
	for (size_t i = 0; name && i < search->scope.len; i++) {
		struct program *library = search->scope.items[i];

		targets.len = 0;
		vec_for_each(symbol, &library->symbols) {
			if (!symbol->exported || strcmp(symbol->name, name) != 0)
				continue;
			if (symbol->indirect)
				program_choices(library, symbol->start, &targets);
			else
				vec_push(&targets, symbol->start);
		}
		vec_for_each(target, &targets)
			enqueue(search, library, *target);
		found += targets.len;
	}
	if (found && name && search->files && !ends_path(name) && !search->whole_scope)
		doubt(search, DOUBT_INTERPOSED, search->program, search->function.start);
	search->exits->import = name ?: search->exits->import;
	vec_free(&targets);
	return found;
}

static bool follows_epilogue(const struct walk *walk, const struct instruction *insn)
{
	while (insn-- > walk->code.items && insn->kind <= INSN_NOP) {
		if (insn->pops)
			return true;
	}
	return false;
}

static bool is_own_table(const struct walk *walk, const struct instruction *insn)
{
	const u8 *first = image_bytes(walk->program->image, insn->target, sizeof(u64));
	u64 addr = first ? *(const unaligned_u64 *)first : 0;
	struct code_symbol other;

	if (!insn->indexed)
		return false;
	return program_is_go(walk->program, insn->addr) ||
	       (addr > walk->function.start && addr < walk->function.end) ||
	       (insn->target && program_function(walk->program, addr, &other) &&
		(other.start != addr || is_part_name(other.name)));
}

static bool has_unreached(const struct walk *walk)
{
	vec_for_each(insn, &walk->code) {
		if (is_unreached(walk, insn))
			return true;
	}
	return false;
}

/* Whether the function names a label of its own, or a table that starts with one. */
static bool has_labels(const struct walk *walk)
{
	vec_for_each(insn, &walk->code) {
		const u8 *first = image_bytes(walk->program->image, insn->target, sizeof(u64));
		u64 labels[] = { insn->target, first ? *(const unaligned_u64 *)first : 0 };

		for (size_t i = 0; insn->kind == INSN_PLAIN && i < ARRAY_SIZE(labels); i++) {
			if (labels[i] > walk->function.start &&
			    instruction_at(&walk->code, labels[i]))
				return true;
		}
	}
	return false;
}

/* Whether an indirect jump is a switch or a computed goto. */
static bool stays_inside(const struct walk *walk, const struct instruction *insn)
{
	if (insn->switches || is_own_table(walk, insn))
		return true;
	return !follows_epilogue(walk, insn) &&
	       (has_frame(walk->program, insn->addr) || has_labels(walk));
}

/* Jumps that stay inside come first, as what they lead to is no sign that another jump does. */
static void settle_jumps(struct walk *walk)
{
	for (size_t i = 0; i < walk->indirect.len; i++) {
		const struct instruction *insn = walk->indirect.items[i];

		if (insn->kind == INSN_INDIRECT_JUMP && !insn->indexed && insn->target &&
		    follow_import(walk, insn->target))
			note_jump(walk, insn, 0);
		else if (walk->whole && stays_inside(walk, insn))
			reach_cases(walk, insn);
		else
			continue;
		walk->indirect.items[i] = NULL;
	}
	for (size_t i = 0; i < walk->indirect.len; i++) {
		const struct instruction *insn = walk->indirect.items[i];

		if (!insn)
			continue;
		if (follows_epilogue(walk, insn) || (insn->target && !insn->indexed) ||
		    (walk->whole && !has_unreached(walk))) {
			note_jump(walk, insn, 0);
			add_exit(walk, insn, true);
			continue;
		}
		doubt(walk->search, DOUBT_INDIRECT_JUMP, walk->program, insn->addr);
		if (walk->whole)
			reach_the_rest(walk);
	}
	walk->indirect.len = 0;
}

/* A handler of an exception, and Go's code after a recovered panic, are entered by the runtime. */
static bool may_have_handlers(const struct walk *walk)
{
	if (!image_section(walk->program->image, ".gcc_except_table") &&
	    !program_is_go(walk->program, walk->function.start))
		return false;
	vec_for_each(insn, &walk->code) {
		if (insn->kind == INSN_CALL)
			return true;
	}
	return false;
}

static bool is_cold_part(const struct code_symbol *part, const struct code_symbol *whole)
{
	size_t len = strlen(whole->name);

	return len && !strncmp(part->name, whole->name, len) && part->name[len] == '.' &&
	       is_part_name(part->name);
}

/* The walk of the code from @start to the end of @function, which goes on if it has begun. */
static struct walk *walk_of(struct search *search, struct program *program,
			    const struct code_symbol *function, u64 start)
{
	struct visit *visit = table_add(&search->visits, (&(struct code_place){ program, start }));
	struct walk *walk = visit->walk;

	if (walk)
		return walk;
	walk = visit->walk = xcalloc(1, sizeof(*walk));
	*walk = (struct walk){ .search = search, .program = program, .function = *function };
	walk->whole = program_decode(program, start, function->end, &walk->code) &&
		      start == function->start;
	walk->reached = xcalloc(walk->code.len + 1, sizeof(bool));
	search->nr_walks++;
	return walk;
}

static void walk_free(struct walk *walk)
{
	free(walk->reached);
	vec_free(&walk->code);
	vec_free(&walk->pending);
	vec_free(&walk->indirect);
	free(walk);
}

static void walk_from(struct search *search, struct program *program, u64 addr)
{
	struct code_symbol function;
	bool bounded = find_bounds(program, addr, &function);
	struct walk *walk = walk_of(search, program, &function, function.start);
	/* In a stripped file, a cold part is known by the frame with which it is entered. */
	bool cold = is_cold_part(&function, &search->function) ||
		    (!*function.name && has_frame(program, addr));

	/* Assembly may have data before @addr, which puts the decoding from the start out of step. */
	if (!instruction_at(&walk->code, addr))
		walk = walk_of(search, program, &function, addr);
	if (!instruction_at(&walk->code, addr))
		return doubt(search, DOUBT_UNREADABLE, program, addr);
	walk->whole &= bounded;
	walk->bounded = bounded;
	reach(walk, addr);
	follow(walk);
	if (walk->whole && !walk->reached_all && (cold || may_have_handlers(walk)))
		reach_the_rest(walk);
	settle_jumps(walk);
}

static bool is_own(const struct search *search, const struct exit *exit)
{
	struct code_symbol function;

	return exit->program == search->program &&
	       program_function(exit->program, exit->addr, &function) &&
	       (function.start == search->function.start ||
		is_cold_part(&function, &search->function));
}

static void add_callee(struct search *search, const struct walk *walk)
{
	const struct instruction *first = instruction_at(&walk->code, walk->function.start);

	if (first && !first->unfit && walk->bounded && !search->has_unfit_jump &&
	    !is_part_name(walk->function.name) && !has_frame(walk->program, first->addr))
		vec_push(&search->exits->callees, { walk->program, first->addr });
}

void exits_find(struct exits *exits, struct probe_files *files, struct program *program, u64 start)
{
	struct search search = { .exits = exits, .files = files, .program = program };

	*exits = (struct exits){};
	if (!program_function(program, start, &search.function))
		search.function.name = "";
	enqueue(&search, program, start);
	for (size_t i = 0; i < search.queue.len; i++) {
		struct code_place place = search.queue.items[i];

		if (search.nr_walks < MAX_FOLLOWED)
			walk_from(&search, place.program, place.addr);
		else
			doubt(&search, DOUBT_UNREADABLE, place.program, place.addr);
	}
	vec_for_each(exit, &exits->all)
		exits->shared |= !is_own(&search, exit);
	table_for_each(visit, &search.visits) {
		if (!visit->walk)
			continue;
		add_callee(&search, visit->walk);
		walk_free(visit->walk);
	}
	vec_free(&search.scope);
	vec_free(&search.queue);
	table_free(&search.visits);
}

void exits_free(struct exits *exits)
{
	vec_free(&exits->all);
	vec_free(&exits->jumps);
	vec_free(&exits->callees);
}

static bool returns(void *context, u64 start)
{
	struct program *program = context;
	struct known_callee *known = table_find(&program->callees, &start);
	struct exits exits;

	if (known)
		return known->returns;
	exits_find(&exits, NULL, program, start);
	known = table_add(&program->callees, &start);
	known->returns = exits.all.len || exits.doubt;
	exits_free(&exits);
	return known->returns;
}

static bool decode(void *program, u64 start, u64 end, struct instructions *code)
{
	return program_decode(program, start, end, code);
}

struct code_reader program_reader(struct program *program)
{
	return (struct code_reader){ decode, returns, program };
}
