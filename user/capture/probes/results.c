// SPDX-License-Identifier: GPL-2.0
/* Following a result from each direct call to an instruction that reads it. */
#include "capture/probes/results.h"

#include <dwarf.h>

#include "base/search.h"
#include "capture/probes/arguments.h"

/* A result is followed through this many instructions of a caller, and this many callers. */
#define MAX_STEPS 256
#define MAX_CALLERS 6

struct doubted {
	/* The start of the function. */
	u64 key;
	bool called, returns;
};

struct doubts {
	TABLE(struct doubted) functions;
};

/* A caller that may return the callee's result as its own. */
struct passing {
	u64 callee, caller;
};

struct passings {
	struct passing *items;
	size_t len, room;
};

static bool is_marked_as_changed(Dwarf_Die *function)
{
	return die_number(function, DW_AT_calling_convention) == DW_CC_nocall;
}

/* gcc drops the result of such a copy if no caller uses it. */
static bool is_reduced(const char *symbol)
{
	return strstr(symbol, ".isra");
}

/* gcc's callers may keep a value in the result's register if the function leaves that alone. */
static bool touches_result(const struct copy *copy)
{
	struct instructions code = {};
	bool found = false;

	program_decode(copy->program, copy->start, copy->end, &code);
	vec_for_each(insn, &code)
		found |= insn->result != RESULT_UNTOUCHED || insn->kind == INSN_CALL ||
			 (goes_to_target(insn) && !instruction_at(&code, insn->target));
	vec_free(&code);
	return found;
}

static bool is_doubtful(Dwarf_Die *function)
{
	return function->addr && may_be_changed_unmarked(function) &&
	       (lists_all_calls(function) || language_of(function) == LANGUAGE_RUST);
}

/* Whether some way from @call reads its result. Sets *@passes if one returns with it untouched. */
static bool is_read(const struct instructions *code, const struct instruction *call, bool *passes)
{
	const struct instruction *queue[MAX_STEPS + 2];
	size_t len = 0;

	if (call->kind != INSN_CALL)
		*passes = true;
	else if (call < vec_last(code))
		queue[len++] = call + 1;
	for (size_t i = 0; i < len; i++) {
		const struct instruction *insn = queue[i];

		if (!insn || insn->result == RESULT_LOST)
			continue;
		if (insn->result == RESULT_READ)
			return true;
		*passes |= insn->kind == INSN_RETURN;
		if (len > MAX_STEPS || insn->kind == INSN_CALL)
			continue;
		if (goes_to_target(insn))
			queue[len++] = instruction_at(code, insn->target);
		if (falls_through(insn) && insn < vec_last(code))
			queue[len++] = insn + 1;
	}
	return false;
}

static void read_callers(struct doubts *doubts, struct program *program, struct passings *passings)
{
	struct addresses starts = {};
	struct call_search search = { .program = program, .starts = &starts };
	const struct instruction *call;

	table_for_each(function, &doubts->functions)
		vec_push(&starts, function->key);
	vec_sort(&starts, compare_u64);
	while ((call = call_search_next(&search))) {
		struct doubted *callee = table_find(&doubts->functions, &call->target);
		bool passes = false, own = search.caller.start == callee->key;

		callee->called |= !own;
		callee->returns = callee->returns || is_read(&search.code, call, &passes);
		if (passes && !own && !callee->returns && !is_reduced(search.caller.name))
			vec_push(passings, { callee->key, search.caller.start });
	}
	/* LLVM changes no function that is called through a pointer. */
	table_for_each(function, &doubts->functions)
		function->returns |= !function->called;
	vec_free(&starts);
}

static bool has_integer_result(Dwarf_Die *function)
{
	struct part parts[MAX_PARTS] = {};
	struct data_type type;

	return function->addr && result_type(function, CONVENTION_C, &type) &&
	       result_parts(language_of(function), &type, parts);
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_CALLERS
static void settle(struct doubts *doubts, struct program *program, int depth)
{
	struct function_dies callers = {};
	struct passings passings = {};
	struct doubts outer = {};

	read_callers(doubts, program, &passings);
	vec_for_each(passing, &passings)
		table_add(&callers.by_start, &passing->caller);
	function_dies_find(&callers, program_dwarf(program));
	table_for_each(caller, &callers.by_start) {
		if (is_doubtful(&caller->die) && has_integer_result(&caller->die))
			table_add(&outer.functions, &caller->key);
	}
	if (outer.functions.len && depth < MAX_CALLERS)
		settle(&outer, program, depth + 1);
	vec_for_each(passing, &passings) {
		const struct doubted *doubted = table_find(&outer.functions, &passing->caller);
		Dwarf_Die *caller = &table_find(&callers.by_start, &passing->caller)->die;

		table_find(&doubts->functions, &passing->callee)->returns |=
			doubted ? doubted->returns :
				  has_integer_result(caller) && !is_marked_as_changed(caller);
	}
	table_free(&outer.functions);
	table_free(&callers.by_start);
	vec_free(&passings);
}

/* Whether @ret follows an instruction that sets the register of a result, and none that reads it. */
static bool follows_result(const struct instructions *code, const struct instruction *ret)
{
	while (ret-- > code->items && ret->kind <= INSN_NOP) {
		if (ret->result != RESULT_UNTOUCHED)
			return ret->result == RESULT_LOST && !ret->pops && !ret->unfit;
	}
	return false;
}

/* A result in memory has its address returned, but LLVM spares an optimized local function that. */
static bool may_lack_address(struct copy *copy)
{
	struct part parts[MAX_PARTS] = {};
	struct instructions code = {};
	struct data_type type;
	bool lacks = false;

	if (!is_local_to_llvm(&copy->die) ||
	    !(lists_all_calls(&copy->die) || language_of(&copy->die) == LANGUAGE_RUST) ||
	    !result_type(&copy->die, CONVENTION_C, &type))
		return false;
	result_parts(language_of(&copy->die), &type, parts);
	if (!parts->place || *parts->place == '%')
		return false;
	program_decode(copy->program, copy->start, copy->end, &code);
	vec_for_each(insn, &code) {
		lacks |= insn->kind == INSN_RETURN ?
				 !follows_result(&code, insn) :
			 insn->kind == INSN_INDIRECT_JUMP ?
				 !insn->switches :
				 goes_to_target(insn) && !instruction_at(&code, insn->target);
	}
	vec_free(&code);
	return lacks;
}

/* Without optimization, Rust keeps each parameter at one place in the frame. */
static bool may_be_optimized(Dwarf_Die *function)
{
	bool found = false;
	Dwarf_Die child;

	for_each_child(&child, function) {
		if (dwarf_tag(&child) != DW_TAG_formal_parameter)
			continue;
		if (!parameter_is_in_frame(&child))
			return true;
		found = true;
	}
	return !found || lists_all_calls(function);
}

/* Of a result in two registers, LLVM may return only the half that is used, in the first. */
static bool may_lack_half(Dwarf_Die *function)
{
	struct part parts[MAX_PARTS] = {};
	struct data_type type;

	if (!is_doubtful(function) || !result_type(function, CONVENTION_C, &type))
		return false;
	result_parts(language_of(function), &type, parts);
	return (parts[1].place || (is_small_rust_struct(language_of(function), &type) &&
				   type.layout.size > sizeof(u64))) &&
	       may_be_optimized(function);
}

void copies_check_results(struct copies *copies, struct program *program)
{
	struct doubts doubts = {};

	vec_for_each(copy, copies) {
		if (copy->program == program && is_reduced(copy->symbol)) {
			copy->lacks_result = !touches_result(copy) ||
					     (copy->die.addr && !has_integer_result(&copy->die));
			table_add(&doubts.functions, &copy->start);
		}
		if (copy->program != program || !copy->die.addr || is_reduced(copy->symbol))
			continue;
		copy->lacks_result = is_marked_as_changed(&copy->die) || may_lack_address(copy) ||
				     may_lack_half(&copy->die);
		if (is_doubtful(&copy->die) && has_integer_result(&copy->die))
			table_add(&doubts.functions, &copy->start);
	}
	if (doubts.functions.len)
		settle(&doubts, program, 1);
	table_for_each(function, &doubts.functions)
		copy_at(copies, program, function->key)->lacks_result |= !function->returns;
	table_free(&doubts.functions);
}
