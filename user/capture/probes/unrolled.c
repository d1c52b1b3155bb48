// SPDX-License-Identifier: GPL-2.0
/* Finding the copies of an inlined call by the line table, and by the caller's variables. */
#include "capture/probes/unrolled.h"

#include <dwarf.h>

#include "capture/probes/lines.h"
#include "capture/probes/types.h"

/* A variable of a loop that is not unrolled may have two locations within one call. */
#define LEAST_COPIES 3

/* Adds the rows from the first of @call's ranges to the last, with the caller's between them. */
static void read_rows(struct rows *rows, Dwarf_Die *call, const struct scope *scope,
		      Dwarf_Die *unit)
{
	Dwarf_Addr base, start, end, first = U64_MAX, last = 0;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(call, at, &base, &start, &end)) > 0;) {
		first = min(first, start);
		/* gcc gives a mark that has come after its call's code an empty range. */
		last = max(last, end + (start == end));
	}
	while (scope->outer)
		scope = scope->outer;
	/* Other functions lie between the caller and its cold part. */
	for (ptrdiff_t at = 0; (at = dwarf_ranges(scope->die, at, &base, &start, &end)) > 0;)
		rows_read(rows, unit, max(first, start), min(last, end));
}

static void keep_statements(struct rows *rows)
{
	size_t kept = 0;

	vec_for_each(row, rows) {
		if (row->statement)
			rows->items[kept++] = *row;
	}
	rows->len = kept;
}

static int compare_positions(const struct position *a, const struct position *b)
{
	return compare(a->line, b->line) ?: compare(a->column, b->column);
}

static const struct row *find_name(const struct rows *rows, const struct position *name, u64 addr)
{
	vec_for_each(row, rows) {
		if (row->start == addr && !compare_positions(&row->position, name))
			return row;
	}
	return NULL;
}

/* Whether the statement before @row is the one that makes @call, and no code lies between them. */
static bool follows_call(const struct rows *rows, const struct row *row, Dwarf_Die *call)
{
	return row > rows->items && row[-1].start == row->start &&
	       row[-1].position.line == (int)die_number(call, DW_AT_call_line) &&
	       !positions_equal(&row[-1].position, &row->position);
}

/* The function's first statement may be gone, and a later one may lie in a loop. */
static const struct row *find_first_statement(const struct rows *rows, const struct position *name,
					      Dwarf_Die *call)
{
	const struct row *first = NULL;

	vec_for_each(row, rows) {
		if (name->file && row->position.file && !strcmp(row->position.file, name->file) &&
		    compare_positions(&row->position, name) >= 0 &&
		    (!first || compare_positions(&row->position, &first->position) < 0))
			first = row;
	}
	vec_for_each(row, rows) {
		if (first && positions_equal(&row->position, &first->position) &&
		    follows_call(rows, row, call))
			return row;
	}
	return NULL;
}

/* All statements of a macro are at one position, so those after the first would pass for marks. */
static bool is_in_macro(const struct rows *rows, const struct row *mark)
{
	return mark < vec_last(rows) && positions_equal(&mark[1].position, &mark->position);
}

static bool is_within(Dwarf_Die *call, u64 addr)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(call, at, &base, &start, &end)) > 0;) {
		if (addr == start || (start < addr && addr < end))
			return true;
	}
	return false;
}

/* The rows of what the first statement inlines are in other files, or above the function. */
static struct mark_view view_of(const struct rows *rows, const struct row *mark)
{
	struct mark_view view = { .known = true, .view = mark->view, .at_first_statement = true };
	const struct row *first = NULL;

	for (const struct row *row = mark + 1; row <= vec_last(rows) && row->start == mark->start;
	     row++) {
		if (row->position.file != mark->position.file ||
		    row->position.line < mark->position.line)
			continue;
		first = first ?: row;
		view.at_first_statement &= positions_equal(&row->position, &first->position);
	}
	return view;
}

static void add_marked(struct instances *copies, struct instance call, const struct rows *rows,
		       const struct row *mark)
{
	bool in_macro = is_in_macro(rows, mark);

	call.addr = 0;
	vec_for_each(row, rows) {
		if (!positions_equal(&row->position, &mark->position) ||
		    (in_macro && !follows_call(rows, row, &call.die)))
			continue;
		call.earlier = row->start == call.addr ? call.earlier + 1 : 0;
		call.addr = call.start = row->start;
		call.view = view_of(rows, row);
		call.view.at_first_statement &= dwarf_hasattr(&call.die, DW_AT_GNU_entry_view);
		/* An address has one location for a parameter, which is that of its first call. */
		call.moved = call.earlier || !is_within(&call.die, call.addr);
		vec_push(copies, call);
	}
}

bool unrolled_by_marks(struct instances *copies, struct instance *call, Dwarf_Die *unit,
		       const struct scope *scope)
{
	struct position name = { dwarf_decl_file(&call->die),
				 (int)die_number(&call->die, DW_AT_decl_line),
				 (int)die_number(&call->die, DW_AT_decl_column) };
	/* Only a true entry point has a view. Without marks, gcc gives the lowest address. */
	bool has_view = dwarf_hasattr(&call->die, DW_AT_GNU_entry_view);
	const struct row *mark;
	struct rows rows = {};

	call->view = (struct mark_view){ .known = has_view,
					 .view = die_number(&call->die, DW_AT_GNU_entry_view) };
	/* Without columns, a mark cannot be told from a statement on its line. */
	if (!name.column)
		return true;
	read_rows(&rows, &call->die, scope, unit);
	keep_statements(&rows);
	mark = find_name(&rows, &name, call->addr);
	if (!mark && !has_view)
		mark = find_first_statement(&rows, &name, &call->die);
	if (mark && !has_view)
		call->view = (struct mark_view){ .known = true, .view = mark->view };
	for (const struct row *row = mark; has_view && row && row <= vec_last(&rows); row++) {
		if (row->start == call->addr && row->view == call->view.view)
			call->view = view_of(&rows, row);
	}
	if (mark) {
		call->addr = mark->start;
		add_marked(copies, *call, &rows, mark);
	}
	vec_free(&rows);
	return mark || has_view;
}

/* Keeps the rows of @call that are at the same place in the source as the row at its start. */
static void keep_beginnings(struct rows *rows, struct instance *call)
{
	struct position first = {};
	size_t kept = 0;

	vec_for_each(row, rows) {
		if (!first.line && row->end > call->addr && dwarf_haspc(&call->die, row->start) > 0)
			first = row->position;
	}
	vec_for_each(row, rows) {
		if (positions_equal(&row->position, &first))
			rows->items[kept++] = *row;
	}
	rows->len = kept;
}

/* The first address from @start to @end at which a copy of @call can begin, or 0. */
static u64 beginning_between(const struct rows *rows, Dwarf_Die *call, u64 start, u64 end)
{
	vec_for_each(row, rows) {
		u64 addr = max(start, row->start);

		if (addr < min(end, row->end) && dwarf_haspc(call, addr) > 0)
			return addr;
	}
	return 0;
}

static bool is_constant(const Dwarf_Op *op)
{
	return (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31) ||
	       (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts);
}

/*
 * Adds a copy for each of @variable's locations, if they are those of an unrolled loop's variable:
 * constants, or sums that no register holds.
 */
static bool follow_variable(struct instances *copies, struct instance call, const struct rows *rows,
			    Dwarf_Die *variable)
{
	size_t count, before = copies->len, locations = 0, constants = 0, sums = 0;
	Dwarf_Addr base, start, end, first = call.addr;
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;

	if (!dwarf_attr(variable, DW_AT_location, &attribute))
		return false;
	for (ptrdiff_t at = 0;
	     (at = dwarf_getlocations(&attribute, at, &base, &start, &end, &ops, &count)) > 0;) {
		call.addr = count ? beginning_between(rows, &call.die, start, end) : 0;
		if (!call.addr)
			continue;
		call.start = call.addr;
		locations++;
		constants += is_constant(ops);
		sums += ops->atom >= DW_OP_breg0 && ops->atom <= DW_OP_breg31 &&
			ops[count - 1].atom == DW_OP_stack_value;
		/* LLVM 14 gives some of these copies' arguments a wrong constant. */
		call.moved = is_constant(ops);
		if (first < start || first >= end)
			vec_push(copies, call);
	}
	if (constants >= 2 || (locations >= LEAST_COPIES && sums))
		return true;
	copies->len = before;
	return false;
}

void unrolled_by_guess(struct instances *copies, struct instance call, Dwarf_Die *unit,
		       const struct scope *scope)
{
	struct rows rows = {};
	Dwarf_Die variable;
	bool found = false;

	read_rows(&rows, &call.die, scope, unit);
	keep_beginnings(&rows, &call);
	while (!found && rows.len && (scope = scope->outer)) {
		for_each_child(&variable, scope->die)
			found = found || follow_variable(copies, call, &rows, &variable);
	}
	vec_free(&rows);
}
