// SPDX-License-Identifier: GPL-2.0
/* uprobe:, uretprobe: and ucall:, on every copy of a program's function and on each of its exits. */
#include <dwarf.h>

#include "capture/probes/arguments.h"
#include "capture/probes/copies.h"
#include "capture/probes/exits.h"
#include "capture/probes/gate.h"
#include "decode/trace/probe-fields.h"
#include "resolve/elf/demangle.h"

/* Warnings name at most this many functions of a glob. */
#define MAX_WARNINGS 5
#define MAX_SUGGESTIONS 4

struct placed_exit {
	struct {
		const struct program *program;
		u64 addr;
	} key;
	/* In the placement, plus 1. */
	size_t site;
};

struct placer {
	struct probe_request *request;
	struct placement *placement;
	struct name_pattern pattern;
	struct programs programs;
	struct copies copies;
	/* Tells this probe's frames from those of a probe on other functions. */
	u64 identity;
	TABLE(struct placed_exit) exits;
	size_t warnings;
	/* The compiler has inlined some function of the name. */
	bool inlined;
};

static __printf(2, 3) void warn(struct placer *placer, const char *format, ...)
{
	struct buffer text = {};
	va_list args;

	va_start(args, format);
	buffer_vprintf(&text, format, args);
	va_end(args);
	if (++placer->warnings <= MAX_WARNINGS)
		warnings_add(placer->request->warnings, "%s: %s", placer->request->text,
			     buffer_text(&text));
	vec_free(&text);
}

static bool on_goroutine(const struct program *program, u64 addr)
{
	return program->go_registers && program_is_go(program, addr);
}

static void set_function(struct placer *placer, struct site *site, const char *name)
{
	if (placer->pattern.glob || is_call_tree(placer->request))
		site_set_number(placer->request, site, PROBE_FUNCTION, "u32",
				placement_function(placer->placement, name));
}

static void set_frame(struct placer *placer, struct site *site, enum role role, bool go)
{
	site_set_frame(placer->request, site, role, placer->identity);
	if (!go)
		return;
	placer->placement->go = true;
	vec_push(&site->values,
		 { .name = PROBE_GOROUTINE, .place = GOROUTINE_REGISTER, .fetched_as = "x64" });
	/* A goroutine's structure starts with the two ends of its stack. */
	vec_push(&site->values, { .name = PROBE_STACK,
				  .place = "+8(" GOROUTINE_REGISTER ")",
				  .fetched_as = "x64" });
}

static enum convention convention_of(const struct copy *copy)
{
	struct source_frame frame;

	if (copy->kind != COPY_WHOLE || copy->late)
		return CONVENTION_UNKNOWN;
	if (!copy->program->go || !gopclntab_line(copy->program->go, copy->start, &frame))
		return CONVENTION_C;
	/* Go's assembly, and all of Go before 1.17, takes its arguments on the stack. */
	return on_goroutine(copy->program, copy->start) && !strstr(copy->symbol, ".abi0") ?
		       CONVENTION_GO :
		       CONVENTION_UNKNOWN;
}

static void add_arguments(struct placer *placer, struct site *site, const struct copy *copy,
			  Dwarf_Die *die)
{
	struct call_start start = { .convention = convention_of(copy),
				    .die = copy->late ? NULL : die,
				    .addr = copy->start,
				    .assignments = &placer->request->assignments,
				    .numbered_only = placer->pattern.glob,
				    .named_copy = copy->kind == COPY_WHOLE &&
						  is_compilers_copy(copy->symbol) };
	struct frame_rule rule;

	if (die && has_cfa_frame_base(die))
		start.cfa = program_cfa(copy->program, copy->start, &rule);
	arguments_add(&site->values, &start, &placer->request->texts);
	if (copy->kind != COPY_WHOLE && !die && !placer->pattern.glob)
		warn(placer,
		     "the records of %s will have no arguments, as the compiler may have moved them in that copy%s",
		     copy->symbol, thunk_target(copy->symbol) ? "" : "; build with -g");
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
			warn(placer, "%s has no exits, as it never returns", copy->symbol);
		return;
	}
	program_function(exits->doubt_program, exits->doubt_addr, &function);
	if (!*function.name)
		function = (struct code_symbol){ .name = basename(exits->doubt_program->path) };
	warn(placer, "not all exits of %s can be found, as %s+0x%llx %s", copy->name, function.name,
	     exits->doubt_addr - function.start, reasons[exits->doubt]);
}

/*
 * Returns whether @copy has a result, and gives that to @site unless it is NULL. gcc's and LLVM's
 * copies may return less than the source says.
 */
static bool add_result(struct site *site, struct copy *copy)
{
	enum convention convention = convention_of(&(struct copy){
		.program = copy->program, .symbol = copy->symbol, .start = copy->start });
	Dwarf_Die *die = copy->die.addr ? &copy->die : NULL;
	enum language language = convention == CONVENTION_GO ? LANGUAGE_GO :
				 die			     ? language_of(die) :
							       LANGUAGE_C;
	struct values unused = {};
	struct data_type type;
	bool found = convention != CONVENTION_UNKNOWN && !strstr(copy->symbol, ".isra") &&
		     !(die && die_number(die, DW_AT_calling_convention) == DW_CC_nocall) &&
		     result_add(site ? &site->values : &unused,
				die && result_type(die, convention, &type) ? &type : NULL, language,
				false);

	vec_free(&unused);
	return found;
}

static struct placed_exit *placed_at(struct placer *placer, const struct program *program, u64 addr)
{
	struct placed_exit wanted = { .key = { program, addr } };

	return table_add(&placer->exits, &wanted.key);
}

/* The site of @exit, which is added unless another function leads there too. */
static struct site *exit_site(struct placer *placer, const struct copy *copy,
			      const struct exit *exit)
{
	struct placed_exit *placed = placed_at(placer, exit->program, exit->addr);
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
		set_function(placer, site, copy->name);
	set_frame(placer, site, ROLE_EXIT,
		  on_goroutine(copy->program, copy->start) &&
			  on_goroutine(exit->program, exit->addr));
	return site;
}

/* Returns the bits of PROBE_TAIL. */
static u32 add_exits(struct placer *placer, struct copy *copy)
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
	vec_free(&exits.all);
	return tail | (exits.shared || copy->jumps ? PROBE_MAKES_TAIL_CALLS : 0) |
	       (exits.cyclic ? PROBE_MAKES_TAIL_CALLS | PROBE_TAIL_CALLS_ITSELF : 0);
}

/* Where a tail call's target is unknown, the result shows at the instruction after a direct call. */
static void add_exits_in_callers(struct placer *placer, struct program *program)
{
	struct placement *placement = placer->placement;
	struct instructions calls = {};
	struct addresses starts = {};

	vec_for_each(copy, &placer->copies) {
		if (copy->program == program && copy->jumps && !placement->go)
			vec_push(&starts, copy->start);
	}
	program_find_calls(program, &starts, &calls);
	vec_for_each(call, &calls) {
		struct exit back = { .program = program, .addr = call->addr + call->size };
		struct copy *copy = copy_at(&placer->copies, program, call->target);
		struct site *site;

		if (placed_at(placer, program, back.addr)->site ||
		    placement->ended_in_caller.len == MAX_ENDED_IN_CALLER)
			continue;
		site = exit_site(placer, copy, &back);
		add_result(site, copy);
		site_set_number(placer->request, site, PROBE_POPPED, "u8", RETURN_POPS);
		vec_push(&placement->ended_in_caller, gate_call_key(copy->entry, back.addr));
		placement->pairs = true;
	}
	vec_free(&starts);
	vec_free(&calls);
}

static void add_reentries(struct placer *placer, const struct copy *copy)
{
	struct placement *placement = placer->placement;
	struct instructions jumps = {};

	copies_reentries(&placer->copies, copy, &jumps);
	vec_for_each(jump, &jumps) {
		program_site(placer->request, &placement->sites[ROLE_REENTRY], copy->program,
			     jump->addr, copy->name);
		if (jump->kind == INSN_BRANCH && jump->addr + jump->size < copy->end)
			program_site(placer->request, &placement->sites[ROLE_NO_REENTRY],
				     copy->program, jump->addr + jump->size, copy->name);
		placement->pairs |= placer->request->exits && jump->kind == INSN_CALL;
	}
	vec_free(&jumps);
}

static void add_copy(struct placer *placer, struct copy *copy)
{
	struct probe_request *request = placer->request;
	Dwarf_Die *die = copy->die.addr ? &copy->die : NULL;
	struct site *site;
	u32 tail;

	if (!copy->entry) {
		warn(placer, "%s is left out: the kernel cannot probe its first instruction",
		     copy->symbol);
		return;
	}
	if (copy->kind == COPY_PART && (!die || request->exits))
		warn(placer,
		     "callers may have inlined the tests that lead to %s, and the calls that end in those tests will not be seen%s",
		     copy->symbol, request->exits ? "" : "; build with -g");
	tail = request->exits ? add_exits(placer, copy) : 0;
	add_reentries(placer, copy);
	site = program_site(request, &placer->placement->sites[ROLE_ENTRY], copy->program,
			    copy->entry, copy->name);
	if (!request->entries)
		return;
	add_arguments(placer, site, copy, die);
	set_function(placer, site, copy->name);
	set_frame(placer, site, ROLE_ENTRY, on_goroutine(copy->program, copy->start));
	if (!is_call_tree(placer->request))
		return;
	values_set(&site->values, (struct value){ .name = PROBE_CALLER,
						  .place = RETURN_ADDRESS,
						  .fetched_as = "x64" });
	site_set_number(request, site, PROBE_TAIL, "u8", tail);
}

static void add_instances(struct placer *placer, struct program *program)
{
	struct probe_request *request = placer->request;
	struct code_reader reader = program_reader(program);
	struct instances instances = { .one_is_enough = request->exits };
	bool cloned = false;

	vec_for_each(copy, &placer->copies)
		cloned |= copy->kind == COPY_CLONE && !placer->pattern.glob;
	if (program_dwarf(program))
		instances_find(&instances, program_dwarf(program), request->exits ? NULL : &reader,
			       &placer->pattern, &request->texts);
	placer->inlined |= instances.inexact || instances.abstract;
	if (!request->exits)
		request_warn_if_inexact(request, &instances, cloned);
	vec_for_each(instance, &instances) {
		struct call_start start = { .addr = instance->start,
					    .view = instance->view,
					    .assignments = &request->assignments,
					    .numbered_only = placer->pattern.glob };
		struct frame_rule rule;
		struct site *site;

		if (!instance_find_entry(&placer->copies, program, instance))
			continue;
		if (request->exits) {
			request_warn_of_inlined_exits(request, instance->name,
						      placer->pattern.glob);
			break;
		}
		site = program_site(request, &placer->placement->sites[ROLE_ENTRY], program,
				    instance->addr, instance->name);
		site_set_number(request, site, PROBE_SITE, "u16", instance - instances.items);
		site_set_condition(request, site, instance->condition);
		start.die = instance->moved ? NULL : &instance->die;
		start.cfa = instance->from_cfa ? program_cfa(program, instance->addr, &rule) : NULL;
		arguments_add(&site->values, &start, &request->texts);
		set_function(placer, site, instance->name);
	}
	vec_free(&instances);
}

static int add_offset(struct placer *placer, const struct copy *copy)
{
	struct probe_request *request = placer->request;
	u64 addr = copy->start + placer->pattern.offset;
	const struct instruction *insn;
	struct instructions code = {};
	int ret = 0;

	program_decode(copy->program, copy->start, copy->end, &code);
	insn = instruction_at(&code, addr);
	if (!insn)
		ret = error_set(
			request->err, EINVAL,
			"%s: no instruction starts there, and a probe would corrupt the one that is; %s has %llu bytes",
			request->text, copy->symbol, copy->end - copy->start);
	else if (insn->unfit)
		ret = error_set(
			request->err, EOPNOTSUPP,
			"%s: the kernel cannot probe that instruction; the next is at +%llu",
			request->text, placer->pattern.offset + insn->size);
	else
		program_site(request, &placer->placement->sites[ROLE_ENTRY], copy->program, addr,
			     copy->name);
	vec_free(&code);
	return ret;
}

static int place_offsets(struct placer *placer)
{
	struct probe_request *request = placer->request;
	int ret = 0;

	if (request->exits || placer->pattern.glob)
		return error_set(request->err, EUSAGE,
				 "%s: an offset goes with uprobe: and one function's name",
				 request->text);
	vec_for_each(copy, &placer->copies) {
		if (!ret && copy->kind == COPY_WHOLE)
			ret = add_offset(placer, copy);
	}
	return ret;
}

/* With debug information, the start of a function that was split is among its inlined instances. */
static void drop_described_parts(struct copies *copies)
{
	size_t kept = 0;

	vec_for_each(copy, copies) {
		if (copy->kind != COPY_PART || !copy->die.addr)
			copies->items[kept++] = *copy;
	}
	copies->len = kept;
}

/* glibc's memcpy and memmove choose the same code, and compilers merge equal functions. */
static void warn_of_shared_code(struct placer *placer)
{
	vec_for_each(copy, &placer->copies) {
		const char *other = copy_sharer(copy);
		char *name;

		if (!other)
			continue;
		name = demangle(other);
		warn(placer, "the calls of %s count too, as it runs the same code as %s", name,
		     copy->name);
		free(name);
		return;
	}
}

/* Such a function has code in its library only for a kernel that has no vDSO. */
static int check_vdso(struct placer *placer)
{
	vec_for_each(copy, &placer->copies) {
		if (!copy->chooser || !program_chooses_vdso(copy->program, copy->chooser))
			continue;
		if (!placer->pattern.glob)
			return error_set(
				placer->request->err, EOPNOTSUPP,
				"%s: the function runs in the vDSO, where the kernel can put no probe; probe its callers",
				placer->request->text);
		warn(placer, "the calls of %s will not be seen, as it runs in the vDSO",
		     copy->name);
	}
	return 0;
}

static int place_calls(struct placer *placer)
{
	struct probe_request *request = placer->request;
	int ret = placement_check_size(request, placer->copies.len) ?: check_vdso(placer);

	if (ret)
		return ret;
	vec_for_each(copy, &placer->copies) {
		placer->identity += hash_mix(copy->program->image->file.st_ino, copy->start);
		copy_find_entry(copy);
	}
	vec_for_each(program, &placer->programs)
		copies_describe(&placer->copies, *program);
	warn_of_shared_code(placer);
	if (!request->exits)
		drop_described_parts(&placer->copies);
	vec_for_each(copy, &placer->copies)
		add_copy(placer, copy);
	vec_for_each(program, &placer->programs) {
		add_exits_in_callers(placer, *program);
		add_instances(placer, *program);
	}
	if (placer->warnings > MAX_WARNINGS)
		warnings_add(request->warnings, "%s: and the like for %zu more functions",
			     request->text, placer->warnings - MAX_WARNINGS);
	return 0;
}

static void list(struct placer *placer, const char *pattern)
{
	vec_for_each(copy, &placer->copies)
		request_list(placer->request, pattern, copy->name);
	vec_for_each(program, &placer->programs) {
		struct instances instances = {};

		if (!placer->request->exits && program_dwarf(*program))
			instances_find(&instances, program_dwarf(*program), NULL, &placer->pattern,
				       &placer->request->texts);
		vec_for_each(instance, &instances)
			request_list(placer->request, pattern, instance->name);
		vec_free(&instances);
	}
}

/* A name may be right but for its namespace, or for the spelling of its parameters. */
static const char *suggestions(const struct placer *placer, const struct program *program)
{
	struct words near = {};
	const char *text = "";

	vec_for_each(symbol, &program->symbols) {
		char *name = near.len < MAX_SUGGESTIONS && !placer->pattern.glob ?
				     name_pattern_near(&placer->pattern, symbol->name) :
				     NULL;

		if (name && !words_contain(&near, name)) {
			text = strings_addf(&placer->request->texts, "%s%s'%s'", text,
					    near.len ? ", " : "", name);
			vec_push(&near, xstrdup(name));
		}
		free(name);
	}
	words_free(&near);
	return text;
}

static int refuse_missing(const struct placer *placer)
{
	const struct probe_request *request = placer->request;
	struct program *program = *placer->programs.items;
	const char *near = suggestions(placer, program);

	if (placer->copies.len)
		return error_set(request->err, EOPNOTSUPP,
				 "%s: the function has no instruction that can be probed for that",
				 request->text);
	if (placer->inlined && !request->exits)
		return error_set(
			request->err, ENOENT,
			"%s: the compiler has inlined every call, and left no instruction of any",
			request->text);
	if (*near)
		return error_set(request->err, ENOENT,
				 "%s: %s defines no function '%s', but has %s", request->text,
				 program->path, placer->pattern.text, near);
	return error_set(request->err, ENOENT, "%s: %s defines no function '%s'%s; it may be %s",
			 request->text, program->path, placer->pattern.text,
			 request->exits ? " with code of its own" : "",
			 program_dwarf(program) && !request->exits ?
				 "in a library" :
				 "inlined, stripped or in a library");
}

int place_in_program(struct probe_request *request)
{
	struct placer placer = { .request = request };
	const char *pattern;
	int ret = probe_files_find(&request->files, request->text, request->target,
				   &placer.programs, &pattern, request->err);

	if (ret)
		return ret;
	name_pattern_init(&placer.pattern, pattern);
	placer.placement = placement_new(request);
	vec_for_each(program, &placer.programs)
		copies_find(&placer.copies, *program, &placer.pattern, &request->texts);
	if (request->lists)
		list(&placer, pattern);
	else
		ret = placer.pattern.offset ? place_offsets(&placer) : place_calls(&placer);
	if (!ret && !request->listed.len &&
	    !placer.placement->sites[request->entries ? ROLE_ENTRY : ROLE_EXIT].len)
		ret = refuse_missing(&placer);
	name_pattern_free(&placer.pattern);
	vec_free(&placer.programs);
	vec_free(&placer.copies);
	table_free(&placer.exits);
	return ret;
}
