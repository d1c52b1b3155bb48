// SPDX-License-Identifier: GPL-2.0
/* Finding a function's copies, and seeing to it that a call which passes through two counts once. */
#include "capture/probes/copies.h"

#include "base/search.h"

/* Go compares the stack pointer with its limit within this many instructions. */
#define STACK_CHECK_LENGTH 10
/* How many bytes are searched for an instruction that can be probed, as after vector code. */
#define MAX_UNFIT 1024

struct known_start {
	u64 key;
};

static int compare_copies(const void *left, const void *right)
{
	const struct copy *a = left, *b = right;

	return compare(a->program->fd, b->program->fd) ?: compare(a->start, b->start);
}

static bool calls_namesake(const struct copies *copies, const struct copy *copy)
{
	struct instructions code = {};
	bool found = false;

	program_decode(copy->program, copy->start, copy->end, &code);
	vec_for_each(insn, &code) {
		const struct copy *to = copy_at(copies, copy->program, insn->target);

		found |= to && to != copy && to->name == copy->name && insn->kind >= INSN_CALL;
	}
	vec_free(&code);
	return found;
}

/* A thunk is a copy of its method only where the compiler has inlined the method into the thunk. */
static void drop_plain_thunks(struct copies *copies)
{
	struct copies kept = {};

	vec_for_each(copy, copies) {
		if (!thunk_target(copy->symbol) || !calls_namesake(copies, copy))
			vec_push(&kept, *copy);
	}
	vec_free(copies);
	*copies = kept;
}

void copies_find(struct copies *copies, struct program *program, const struct name_pattern *pattern,
		 struct strings *texts)
{
	TABLE(struct known_start) known = {};
	struct addresses starts = {};

	vec_for_each(symbol, &program->symbols) {
		struct copy copy = { .program = program, .symbol = symbol->name };
		char *name = name_pattern_match(pattern, symbol->name, &copy.kind);
		struct code_symbol function;

		/* A label such as Go's "runtime.text" only marks where another function starts. */
		if (name && pattern->glob && symbol->start == symbol->end &&
		    program_function(program, symbol->start, &function) && *function.name)
			replace_text(&name, NULL);
		if (!name)
			continue;
		copy.name = strings_add(texts, name);
		free(name);
		copy.chooser = symbol->indirect ? symbol->start : 0;
		starts.len = 0;
		if (symbol->indirect)
			program_choices(program, symbol->start, &starts);
		else
			vec_push(&starts, symbol->start);
		vec_for_each(start, &starts) {
			if (table_find(&known, start))
				continue;
			table_add(&known, start);
			copy.start = *start;
			copy.end = program_function(program, *start, &function) ? function.end :
										  *start;
			vec_push(copies, copy);
		}
	}
	vec_sort(copies, compare_copies);
	drop_plain_thunks(copies);
	vec_free(&starts);
	table_free(&known);
}

void copies_describe(struct copies *copies, struct program *program)
{
	struct function_dies wanted = {};

	vec_for_each(copy, copies) {
		if (copy->program == program)
			table_add(&wanted.by_start, &copy->start);
	}
	function_dies_find(&wanted, program_dwarf(program));
	table_for_each(function, &wanted.by_start)
		copy_at(copies, program, function->key)->die = function->die;
	table_free(&wanted.by_start);
}

/* A C library has several names for one function, such as "malloc" and "__libc_malloc". */
static bool is_other_function(const char *symbol, const struct name_pattern *pattern)
{
	enum copy_kind kind;
	char *name = name_pattern_match(pattern, symbol, &kind);
	bool mangled = !strncmp(symbol, "_Z", 2) || !strncmp(symbol, "_R", 2);
	bool other = !name && (mangled || (!strstr(symbol, pattern->word) &&
					   !strstr(pattern->text, symbol + strspn(symbol, "_"))));

	free(name);
	return other;
}

static const char *other_at_start(const struct copy *copy)
{
	const struct code_symbol *symbols = copy->program->symbols.items;
	size_t count = copy->program->symbols.len;
	const char *other = NULL;
	struct name_pattern own;

	name_pattern_init(&own, copy->name);
	for (size_t i = count_leading(j, count, symbols[j].start < copy->start);
	     i < count && symbols[i].start == copy->start; i++) {
		if (!other && symbols[i].end > copy->start &&
		    strcmp(symbols[i].name, copy->symbol) != 0 &&
		    is_other_function(symbols[i].name, &own))
			other = symbols[i].name;
	}
	name_pattern_free(&own);
	return other;
}

const char *copy_sharer(const struct copy *copy)
{
	struct addresses choices = {};
	const char *other = NULL;

	if (!copy->chooser)
		return other_at_start(copy);
	vec_for_each(symbol, &copy->program->symbols) {
		choices.len = 0;
		if (symbol->indirect && symbol->start != copy->chooser)
			program_choices(copy->program, symbol->start, &choices);
		vec_for_each(choice, &choices)
			other = *choice == copy->start ? symbol->name : other;
		if (other)
			break;
	}
	vec_free(&choices);
	return other;
}

/* Whether the code at @addr calls for a larger stack, and then starts the function again. */
static bool grows_stack(const struct instructions *code, u64 addr)
{
	const struct instruction *insn = instruction_at(code, addr);
	bool called = false;

	for (; insn && insn < code->items + code->len; insn++) {
		called |= insn->kind == INSN_CALL;
		if (insn->kind > INSN_CALL)
			return called && insn->kind == INSN_JUMP &&
			       insn->target == code->items->addr;
	}
	return false;
}

static size_t after_stack_check(const struct instructions *code)
{
	size_t after = 0;

	for (size_t i = 0; i + 1 < min(code->len, STACK_CHECK_LENGTH); i++) {
		const struct instruction *insn = &code->items[i];

		/* A large frame has two checks, with one target. A later branch is the function's own. */
		if (insn->kind == INSN_BRANCH &&
		    (after ? insn->target == code->items[after - 1].target :
			     grows_stack(code, insn->target)))
			after = i + 1;
		else if (insn->kind > INSN_NOP)
			break;
	}
	return after;
}

/* The first instruction from @insn on that can be probed, if control must come there; or NULL. */
static const struct instruction *first_fit(const struct instructions *code,
					   const struct instruction *insn, bool *late)
{
	for (; insn && insn < code->items + code->len; insn++) {
		if (!insn->unfit)
			return insn;
		if (insn->kind > INSN_NOP)
			break;
		*late |= !insn->vector;
	}
	return NULL;
}

void copy_find_entry(struct copy *copy)
{
	const struct instruction *entry;
	struct instructions code = {};
	size_t first;

	program_decode(copy->program, copy->start, copy->end, &code);
	first = copy->program->go ? after_stack_check(&code) : 0;
	copy->checks_stack = first;
	entry = code.len ? first_fit(&code, &code.items[first], &copy->late) : NULL;
	/* Assembly may give a function no size. */
	copy->entry = entry ? entry->addr : copy->start == copy->end ? copy->start : 0;
	vec_free(&code);
}

struct copy *copy_at(const struct copies *copies, struct program *program, u64 start)
{
	return copies->len ?
		       bsearch(&(struct copy){ .program = program, .start = start }, copies->items,
			       copies->len, sizeof(struct copy), compare_copies) :
		       NULL;
}

static bool has_same_stem(const char *a, const char *b)
{
	enum copy_kind kind;
	size_t len = symbol_stem(a, &kind);

	return len == symbol_stem(b, &kind) && !strncmp(a, b, len);
}

/* A function that calls itself, or an overload that calls another, makes a new call. */
static bool is_reentry(const struct copy *from, const struct instruction *insn,
		       const struct copy *to)
{
	if (!to || to == from || to->name != from->name)
		return false;
	/* Go's namesakes are wrappers, between two ABIs or around generic code. */
	return (to->kind == COPY_PART && from->kind != COPY_PART) ||
	       is_outer_variant(from->symbol, to->symbol) ||
	       (from->program->go && *from->symbol != '_' && strchr(from->name, '.')) ||
	       (insn->kind != INSN_CALL && has_same_stem(from->symbol, to->symbol));
}

void copies_reentries(const struct copies *copies, const struct copy *from,
		      struct instructions *jumps)
{
	u64 first = from->checks_stack ? from->entry : from->start;
	struct instructions code = {};

	program_decode(from->program, from->start, from->end, &code);
	vec_for_each(insn, &code) {
		bool loops = goes_to_target(insn) && insn->target >= first &&
			     insn->target <= from->entry && insn->addr >= from->entry;

		if (!insn->unfit && (goes_to_target(insn) || insn->kind == INSN_CALL) &&
		    (loops || is_reentry(from, insn, copy_at(copies, from->program, insn->target))))
			vec_push(jumps, *insn);
	}
	vec_free(&code);
}

/* A constructor or a destructor may do its work by a variant that has code of its own. */
static bool calls_inner_variant(const struct copies *copies, struct program *program,
				struct instance *instance)
{
	struct instructions code = {};
	Dwarf_Addr base, start, end;
	bool found = false;

	for (ptrdiff_t at = 0; !strncmp(instance->symbol, "_Z", 2) &&
			       (at = dwarf_ranges(&instance->die, at, &base, &start, &end)) > 0;) {
		program_decode(program, start, end, &code);
		vec_for_each(insn, &code) {
			const struct copy *to = copy_at(copies, program, insn->target);

			found |= to && is_outer_variant(instance->symbol, to->symbol);
		}
	}
	vec_free(&code);
	return found;
}

bool instance_find_entry(const struct copies *copies, struct program *program,
			 struct instance *instance)
{
	const struct copy *holder = copy_at(copies, program, instance->addr);
	const struct instruction *entry = NULL;
	struct instructions code = {};
	struct code_symbol function;

	if (program_function(program, instance->addr, &function) &&
	    !(holder && holder->name == instance->name) &&
	    !calls_inner_variant(copies, program, instance)) {
		program_decode(program, instance->addr,
			       min(function.end, instance->addr + MAX_UNFIT), &code);
		entry = code.items;
	}
	entry = first_fit(&code, entry, &instance->moved);
	instance->addr = entry ? entry->addr : 0;
	vec_free(&code);
	return instance->addr;
}

enum convention copy_convention(const struct copy *copy)
{
	struct source_frame frame;

	if (copy->kind != COPY_WHOLE || copy->late)
		return CONVENTION_UNKNOWN;
	if (!copy->program->go || !gopclntab_line(copy->program->go, copy->start, &frame))
		return CONVENTION_C;
	/* Go's assembly, and all of Go before 1.17, takes its arguments on the stack. */
	return program_on_goroutine(copy->program, copy->start) && !strstr(copy->symbol, ".abi0") ?
		       CONVENTION_GO :
		       CONVENTION_UNKNOWN;
}
