// SPDX-License-Identifier: GPL-2.0
/*
 * Finding inlined calls in DWARF. A first pass reads only declarations, to find the functions of
 * the name. The second reads the bodies of the units that may refer to those functions.
 */
#include "capture/probes/instances.h"

#include <dwarf.h>

#include "base/buffer.h"
#include "capture/probes/entrances.h"
#include "capture/probes/shared-tails.h"
#include "capture/probes/types.h"
#include "capture/probes/unrolled.h"

/* On arm64, gcc describes a kernel function as starting after its bti and the nops for ftrace. */
#define MAX_PATCHABLE_ENTRY 12
#define MAX_DEPTH 256

struct named_die {
	/* Where libdw has the entry. */
	u64 key;
	const char *name, *symbol;
};

struct known_start {
	struct {
		u64 addr;
		u32 earlier, condition;
		const char *name;
	} key;
};

struct marked_call {
	struct {
		/* Where libdw has the function that holds the call, or NULL for any. */
		const void *function;
		const char *name;
		u32 line, column;
	} key;
};

struct known_name {
	const char *key;
};

struct search {
	const struct code_reader *reader;
	const struct name_pattern *pattern;
	struct strings *texts;
	struct instances *found;
	TABLE(struct named_die) named;
	/* Where an instance starts, or seems to. */
	TABLE(struct known_start) taken;
	TABLE(struct marked_call) marked;
	/* The functions that have instances, and so marks, which only continue another instance. */
	TABLE(struct known_name) continued;
	/* The namespaces and classes around the entry that is being read. */
	struct buffer scope;
	/* The unit that is being read has its lines in @skeleton. */
	Dwarf_Die *skeleton;
	bool optimized, unrolls;
	/* The copies in unrolled loops, which yield to any instance that starts at their address. */
	struct instances unrolled;
	struct shared_tails tails;
	/* The function whose calls are being read, and where libdw has its entry. */
	struct caller caller;
	const void *decoded;
};

/* What an entry lies in. */
struct outer {
	/* The nearest function or instance, if it is one of those that are looked for. */
	const struct named_die *named;
	const char *symbol;
	/* The function that has the code. */
	Dwarf_Die *function;
	bool from_cfa;
	/* It lies in a NAME.part.0 that has been inlined again. */
	bool in_part;
	struct scope scope;
};

static const char *text_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

static const char *symbol_of(Dwarf_Die *die)
{
	return text_of(die, DW_AT_linkage_name) ?: text_of(die, DW_AT_MIPS_linkage_name);
}

static void match_function(struct search *search, Dwarf_Die *die)
{
	const char *symbol = symbol_of(die), *plain = text_of(die, DW_AT_name);
	size_t len = search->scope.len;
	u64 key = (uintptr_t)die->addr;
	enum copy_kind kind;
	char *name;

	/* gcc gives no symbol to a C++ function that is local to its file. */
	if (!symbol && plain) {
		buffer_puts(&search->scope, plain);
		symbol = buffer_text(&search->scope);
	}
	name = symbol ? name_pattern_match(search->pattern, symbol, &kind) : NULL;
	/* An inlined call that has come to nothing has no entry of its own. */
	search->found->abstract |=
		name && search->optimized && die_number(die, DW_AT_inline) & DW_INL_inlined;
	if (name)
		*table_add(&search->named, &key) =
			(struct named_die){ key, strings_add(search->texts, name),
					    strings_add(search->texts, symbol) };
	free(name);
	search->scope.len = len;
}

static bool is_scope(int tag)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_class_type ||
	       tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
	       tag == DW_TAG_enumeration_type;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_DEPTH
static void find_named(struct search *search, Dwarf_Die *parent, bool scopes, int depth)
{
	Dwarf_Die die;

	for_each_child(&die, parent) {
		size_t len = search->scope.len;
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram)
			match_function(search, &die);
		if (!scopes || !is_scope(tag) || depth == MAX_DEPTH)
			continue;
		if (text_of(&die, DW_AT_name))
			buffer_printf(&search->scope, "%s::", text_of(&die, DW_AT_name));
		find_named(search, &die, true, depth + 1);
		search->scope.len = len;
	}
}

/* Follows @die to the entries that it completes. *@symbol gets the first symbol on the way. */
static const struct named_die *named_origin(const struct search *search, Dwarf_Die die,
					    const char **symbol)
{
	Dwarf_Attribute attribute;

	*symbol = NULL;
	for (int i = 0; i < MAX_ORIGINS; i++) {
		u64 key = (uintptr_t)die.addr;
		const struct named_die *named = table_find(&search->named, &key);

		*symbol = *symbol ?: named ? named->symbol : symbol_of(&die);
		if (named)
			return named;
		if ((!dwarf_attr(&die, DW_AT_abstract_origin, &attribute) &&
		     !dwarf_attr(&die, DW_AT_specification, &attribute)) ||
		    !dwarf_formref_die(&attribute, &die))
			break;
	}
	return NULL;
}

/* 0 if the instance has no code, or the linker has discarded it. */
static u64 entry_of(Dwarf_Die *die)
{
	Dwarf_Addr entry, base, end;

	if (dwarf_entrypc(die, &entry) && dwarf_ranges(die, 0, &base, &entry, &end) <= 0)
		return 0;
	return entry > 1 ? entry : 0;
}

/* Where gcc inlines NAME.part.0 again, the call is said to be at the function's own name. */
static bool is_inlined_part(Dwarf_Die *die)
{
	return die_number(die, DW_AT_call_column) &&
	       die_number(die, DW_AT_call_line) == die_number(die, DW_AT_decl_line) &&
	       die_number(die, DW_AT_call_column) == die_number(die, DW_AT_decl_column) &&
	       die_number(die, DW_AT_call_file) == die_number(die, DW_AT_decl_file);
}

/* Whether @inner is only the way in which @outer, a function of the same name, does its work. */
static bool continues(Dwarf_Die *die, const struct outer *outer, const struct outer *inner)
{
	if (!outer->named || outer->named->name != inner->named->name)
		return false;
	if (is_outer_variant(outer->symbol, inner->symbol))
		return true;
	/* A wrapper that the compiler has made calls from no line, or from the function's own. */
	return die_number(die, DW_AT_call_line) <= 1 ||
	       (die_number(die, DW_AT_call_line) == die_number(die, DW_AT_decl_line) &&
		die_number(die, DW_AT_call_column) == die_number(die, DW_AT_decl_column));
}

static bool take_start(struct search *search, const struct instance *instance)
{
	struct known_start start = { .key = { instance->addr, instance->earlier,
					      instance->condition, instance->name } };
	u32 before = search->taken.len;

	table_add(&search->taken, &start.key);
	return instance->addr && search->taken.len > before;
}

bool has_cfa_frame_base(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;

	return dwarf_attr(function, DW_AT_frame_base, &attribute) &&
	       !dwarf_getlocation(&attribute, &ops, &count) && count == 1 &&
	       ops->atom == DW_OP_call_frame_cfa;
}

/* A function is decoded once for all the calls in it. NULL if its code is not to be had. */
static const struct caller *caller_of(struct search *search, Dwarf_Die *function)
{
	if (!search->reader || !function)
		return NULL;
	if (search->decoded != function->addr) {
		caller_free(&search->caller);
		caller_init(&search->caller, search->reader, function, search->skeleton);
		search->decoded = function->addr;
	}
	return search->caller.lines ? &search->caller : NULL;
}

static struct instance entered_by(struct instance call, const struct entrance *entrance)
{
	call.addr = entrance->addr;
	call.start = entrance->start;
	call.condition = entrance->condition;
	call.moved |= entrance->moved;
	call.view.padding = entrance->padding;
	return call;
}

static void add_found(struct search *search, struct instance instance)
{
	if (take_start(search, &instance))
		vec_push(search->found, instance);
	/* A guess at a copy must not count the instruction again that an entrance leads to. */
	take_start(search, &(struct instance){ .addr = instance.start, .name = instance.name });
}

static struct marked_call call_site(struct instance *call, const Dwarf_Die *function)
{
	return (struct marked_call){ .key = { function ? function->addr : NULL, call->name,
					      die_number(&call->die, DW_AT_call_line),
					      die_number(&call->die, DW_AT_call_column) } };
}

/* @marked has gcc's marks among the code of @call, which may be those of other calls too. */
static void add_entrances(struct search *search, struct instance call, bool is_marked,
			  const struct instances *marked, const struct outer *inner)
{
	const struct caller *caller = caller_of(search, inner->function);
	struct marked_call site = call_site(&call, NULL);
	struct entrances entrances = {};
	struct addresses marks = {};

	if (is_marked)
		vec_push(&marks, call.addr);
	if (is_marked && caller)
		shared_tails_note(&search->tails, &caller->flow, &call);
	vec_for_each(copy, marked)
		vec_push(&marks, copy->addr);
	if (caller)
		entrances_find(&entrances, caller, &call.die, &marks,
			       table_find(&search->marked, &site.key));
	else if (!is_marked)
		vec_push(&marks, call.addr);
	for (size_t i = 0; !caller && i < marks.len; i++)
		vec_push(&entrances, { .addr = marks.items[i], .start = marks.items[i] });
	vec_for_each(entrance, &entrances) {
		if (!is_marked || entrance->start == call.addr)
			add_found(search, entered_by(call, entrance));
		vec_for_each(copy, marked) {
			if (copy->addr == entrance->start)
				vec_push(&search->unrolled, entered_by(*copy, entrance));
		}
	}
	if (!is_marked && entrances.len && search->unrolls) {
		call.addr = entrances.items->start;
		unrolled_by_guess(&search->unrolled, call, search->skeleton, &inner->scope);
	}
	vec_free(&entrances);
	vec_free(&marks);
}

/* gcc may split a function in the middle of a call, and then describes that call in both parts. */
static bool is_rest_of_call(struct search *search, struct instance *call, bool is_marked,
			    const struct outer *outer)
{
	struct marked_call site = call_site(call, outer->function),
			   anywhere = call_site(call, NULL);

	if (is_marked) {
		table_add(&search->marked, &site.key);
		table_add(&search->marked, &anywhere.key);
	}
	return !is_marked && outer->in_part && table_find(&search->marked, &site.key);
}

static void add_instance(struct search *search, Dwarf_Die *die, const struct outer *outer,
			 const struct outer *inner)
{
	struct instance call = { .addr = entry_of(die),
				 .name = inner->named->name,
				 .symbol = strings_add(search->texts, inner->symbol),
				 .die = *die,
				 .from_cfa = inner->from_cfa };
	struct instances marked = {};
	bool mark;

	if (!call.addr)
		return;
	search->found->inexact |= search->optimized;
	search->found->by_llvm |= is_from_llvm(die);
	mark = dwarf_hasattr(die, DW_AT_entry_pc) &&
	       unrolled_by_marks(&marked, &call, search->skeleton, &inner->scope);
	if (is_inlined_part(die) || continues(die, outer, inner)) {
		take_start(search, &call);
		table_add(&search->continued, &call.name);
	} else if (!is_rest_of_call(search, &call, mark, outer)) {
		add_entrances(search, call, mark, &marked, inner);
	}
	vec_free(&marked);
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_DEPTH
static void find_inlined(struct search *search, Dwarf_Die *parent, const struct outer *outer,
			 int depth)
{
	Dwarf_Die die;

	for_each_child(&die, parent) {
		struct outer inner = *outer;
		int tag = dwarf_tag(&die);

		inner.scope =
			(struct scope){ &die,
					depth && tag != DW_TAG_subprogram ? &outer->scope : NULL };
		if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine)
			inner.named = named_origin(search, die, &inner.symbol);
		inner.in_part |= tag == DW_TAG_inlined_subroutine && is_inlined_part(&die);
		if (tag == DW_TAG_subprogram) {
			inner.function = &die;
			inner.from_cfa = has_cfa_frame_base(&die);
			if (inner.named && dwarf_hasattr(&die, DW_AT_low_pc))
				take_start(search, &(struct instance){ .addr = entry_of(&die),
								       .name = inner.named->name });
		} else if (tag == DW_TAG_inlined_subroutine && inner.named) {
			add_instance(search, &die, outer, &inner);
		}
		if (depth < MAX_DEPTH && dwarf_haschildren(&die) > 0 && tag != DW_TAG_call_site)
			find_inlined(search, &die, &inner, depth + 1);
	}
}

struct unit {
	/* With split DWARF, @skeleton has the lines and the ranges, and @die all the rest. */
	Dwarf_Die die, skeleton;
	bool named;
};

static bool next_unit(Dwarf *dwarf, Dwarf_CU **cu, struct unit *unit)
{
	u8 type;

	if (!dwarf || dwarf_get_units(dwarf, *cu, cu, NULL, &type, &unit->skeleton, &unit->die))
		return false;
	if (type != DW_UT_skeleton || !unit->die.addr)
		unit->die = unit->skeleton;
	return true;
}

static bool has_code(Dwarf_Die *die)
{
	return dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges);
}

/* gcc lists its flags unless it is told not to. */
static bool may_be_optimized(Dwarf_Die *unit)
{
	const char *producer = die_producer(unit), *level = NULL;

	if (!is_from_gcc(unit) || !strstr(producer, " -g"))
		return true;
	for (const char *at = producer; (at = strstr(at, " -O")); at++)
		level = at + strlen(" -O");
	return level && *level != '0';
}

void instances_find(struct instances *found, Dwarf *dwarf, const struct code_reader *reader,
		    const struct name_pattern *pattern, struct strings *texts)
{
	struct search search = {
		.reader = reader, .pattern = pattern, .texts = texts, .found = found
	};
	Dwarf *files[] = { dwarf, dwarf_getalt(dwarf) };
	VEC(struct unit) units = {};
	bool anywhere = false;
	struct unit unit;

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		for (Dwarf_CU *cu = NULL; next_unit(files[i], &cu, &unit);) {
			int language = unit.die.addr ? dwarf_srclang(&unit.die) : 0;
			bool c = language == DW_LANG_C89 || language == DW_LANG_C11;
			u32 before = search.named.len;

			if (!unit.die.addr)
				continue;
			search.optimized = may_be_optimized(&unit.die);
			find_named(&search, &unit.die, !c, 0);
			unit.named = search.named.len > before;
			/* dwz, linkers that optimize and Go all refer to functions of other units. */
			anywhere |= unit.named &&
				    (!has_code(&unit.skeleton) || !is_from_gcc(&unit.die));
			if (has_code(&unit.skeleton))
				vec_push(&units, unit);
		}
	}
	vec_for_each(each, &units) {
		search.skeleton = &each->skeleton;
		search.optimized = may_be_optimized(&each->die);
		search.unrolls = dwarf_srclang(&each->die) != DW_LANG_Go;
		if ((each->named || anywhere) && !(found->one_is_enough && found->len))
			find_inlined(&search, &each->die, &(struct outer){}, 0);
	}
	vec_for_each(copy, &search.unrolled) {
		if (!(copy->earlier && table_find(&search.continued, &copy->name)) &&
		    take_start(&search, copy))
			vec_push(found, *copy);
	}
	shared_tails_settle(&search.tails, found);
	caller_free(&search.caller);
	vec_free(&search.unrolled);
	vec_free(&units);
	vec_free(&search.scope);
	table_free(&search.named);
	table_free(&search.taken);
	table_free(&search.marked);
	table_free(&search.continued);
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_DEPTH
static void describe_within(Dwarf_Die *parent, struct function_dies *wanted, int depth)
{
	Dwarf_Addr base, start, end;
	Dwarf_Die die;

	for_each_child(&die, parent) {
		bool function = dwarf_tag(&die) == DW_TAG_subprogram;

		for (ptrdiff_t at = 0;
		     function && (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;) {
			struct function_die *found = table_find(&wanted->by_start, &(u64){ start });

			if (found && !found->die.addr)
				found->die = die;
		}
		if (depth < MAX_DEPTH && (function || is_scope(dwarf_tag(&die))))
			describe_within(&die, wanted, depth + 1);
	}
}

static bool has_code_between(Dwarf_Die *unit, u64 first, u64 last)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(unit, at, &base, &start, &end)) > 0;) {
		if (start <= last && first < end)
			return true;
	}
	return false;
}

void function_dies_find(struct function_dies *wanted, Dwarf *dwarf)
{
	u64 first = U64_MAX, last = 0;
	struct unit unit;

	table_for_each(function, &wanted->by_start) {
		first = min(first, function->key);
		last = max(last, function->key);
	}
	for (Dwarf_CU *cu = NULL; next_unit(dwarf, &cu, &unit);) {
		/* An assembler describes a function's extent, and gives it no parameters or result. */
		if (unit.die.addr && has_code_between(&unit.skeleton, first, last) &&
		    dwarf_srclang(&unit.die) != DW_LANG_Mips_Assembler)
			describe_within(&unit.die, wanted, 0);
	}
}

bool function_die(Dwarf *dwarf, const char *name, u64 *start, Dwarf_Die *die)
{
	struct function_dies wanted = {};

	for (u64 addr = *start; addr <= *start + MAX_PATCHABLE_ENTRY; addr += sizeof(u32))
		table_add(&wanted.by_start, &addr);
	function_dies_find(&wanted, dwarf);
	*die = (Dwarf_Die){};
	table_for_each(found, &wanted.by_start) {
		if (die->addr || !found->die.addr ||
		    (found->key != *start && strcmp(dwarf_diename(&found->die) ?: "", name) != 0))
			continue;
		*die = found->die;
		*start = found->key;
	}
	table_free(&wanted.by_start);
	return die->addr;
}
