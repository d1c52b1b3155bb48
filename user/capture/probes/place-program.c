// SPDX-License-Identifier: GPL-2.0
/* uprobe:, uretprobe: and ucall:, on every copy of a program's function and on each of its exits. */
#include "capture/probes/arguments.h"
#include "capture/probes/exits.h"
#include "capture/probes/namespaces.h"
#include "capture/probes/place-exits.h"
#include "capture/probes/results.h"
#include "decode/trace/probe-fields.h"
#include "resolve/elf/demangle.h"

#define MAX_SUGGESTIONS 4

/* Returns whether that has taken any of @site's values. */
static bool set_clobbers(struct site *site, struct clobbers clobbers)
{
	bool dropped = false;

	site->clobbers = clobbers;
	vec_for_each(value, &site->values)
		dropped |= is_field_name(value->name) && value_drop_clobbered(value, clobbers);
	return dropped || clobbers.unknown;
}

/* The method that @copy is a thunk of, and whose arguments it takes in the same places; or NULL. */
static struct copy *method_of(const struct placer *placer, const struct copy *copy)
{
	const char *rest = thunk_target(copy->symbol);

	if (!rest || is_compilers_copy(copy->symbol) || copy->clobbers.unknown)
		return NULL;
	vec_for_each(method, &placer->copies) {
		if (method->program == copy->program && !strncmp(method->symbol, "_Z", 2) &&
		    !strcmp(method->symbol + 2, rest))
			return method;
	}
	return NULL;
}

/* A thunk is passed a base of the object. Without debug information, that is taken to come first. */
static void drop_this(struct values *values)
{
	const char *place = (values_find(values, "this") ?: values_find(values, "arg1"))->place;

	vec_for_each(value, values) {
		if (place && value->place && !strcmp(value->place, place))
			*value = (struct value){ value->name, .fetched_as = value->fetched_as,
						 .type = value->type };
	}
}

static void add_arguments(struct placer *placer, struct site *site, struct copy *entered)
{
	struct copy *copy = method_of(placer, entered) ?: entered;
	Dwarf_Die *die = copy->die.addr ? &copy->die : NULL;
	struct call_start start = { .convention = copy_convention(copy),
				    .die = die,
				    .addr = copy->start,
				    .assignments = &placer->request->assignments,
				    .numbered_only = placer->pattern.glob,
				    .named_copy = copy->kind == COPY_WHOLE &&
						  is_compilers_copy(copy->symbol) };
	struct frame_rule rule;

	if (die && has_cfa_frame_base(die))
		start.cfa = program_cfa(copy->program, copy->start, &rule);
	arguments_add(&site->values, &start, &placer->request->texts);
	if (copy != entered)
		drop_this(&site->values);
	if (set_clobbers(site, entered->clobbers) && !placer->pattern.glob)
		placer_warn(
			placer,
			"the kernel cannot probe the first instructions of %s, so the arguments that those may change will be absent",
			copy->symbol);
	if (copy->kind != COPY_WHOLE && !die && !placer->pattern.glob)
		placer_warn(
			placer,
			"the records of %s will have no arguments, as the compiler may have moved them in that copy%s",
			copy->symbol, thunk_target(copy->symbol) ? "" : "; build with -g");
}

static void add_copy(struct placer *placer, struct copy *copy)
{
	struct probe_request *request = placer->request;
	Dwarf_Die *die = copy->die.addr ? &copy->die : NULL;
	struct site *site;
	u32 tail;

	if (!copy->entry) {
		placer_warn(placer, "%s is left out: the kernel cannot probe its first instruction",
			    copy->symbol);
		return;
	}
	if (copy->kind == COPY_PART && (!die || request->exits))
		placer_warn(
			placer,
			"callers may have inlined the tests that lead to %s, and the calls that end in those tests will not be seen%s",
			copy->symbol, request->exits ? "" : "; build with -g");
	tail = request->exits ? placer_add_exits(placer, copy) : 0;
	site = program_site(request, &placer->placement->sites[ROLE_ENTRY], copy->program,
			    copy->entry, copy->name);
	if (!request->entries)
		return;
	add_arguments(placer, site, copy);
	placer_set_function(placer, site, copy->name);
	placer_set_frame(placer, site, ROLE_ENTRY,
			 program_on_goroutine(copy->program, copy->start));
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
		struct clobbers clobbers = {};
		struct frame_rule rule;
		struct site *site;

		if (!instance_find_entry(&placer->copies, program, instance, &clobbers))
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
		set_clobbers(site, clobbers);
		placer_set_function(placer, site, instance->name);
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

		if (strstr(copy->symbol, "go.shape.") && strchr(placer->pattern.text, '[') &&
		    !placer->pattern.glob)
			return placer_warn(
				placer,
				"Go runs one instance for all types of a shape, such as those with the same underlying type, so their calls count too");
		if (!other)
			continue;
		name = demangle(other);
		placer_warn(placer, "the calls of %s count too, as it runs the same code as %s",
			    name, copy->name);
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
		placer_warn(placer, "the calls of %s will not be seen, as it runs in the vDSO",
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
	vec_for_each(program, &placer->programs) {
		copies_describe(&placer->copies, *program);
		if (request->exits)
			copies_check_results(&placer->copies, *program);
	}
	warn_of_shared_code(placer);
	if (!request->exits)
		drop_described_parts(&placer->copies);
	vec_for_each(copy, &placer->copies) {
		placer->placement->go |= program_on_goroutine(copy->program, copy->start);
		if (copy->entry)
			placer_add_reentries(placer, copy);
	}
	vec_for_each(copy, &placer->copies)
		add_copy(placer, copy);
	if (is_call_tree(request) && placer->placement->sites[ROLE_TAIL_JUMP].len) {
		vec_for_each(site, &placer->placement->sites[ROLE_ENTRY])
			site_set_number(request, site, PROBE_NEW_CALL, "u8", 0);
	}
	vec_for_each(program, &placer->programs) {
		placer_add_exits_in_callers(placer, *program);
		add_instances(placer, *program);
	}
	placer_order_exits(placer);
	if (placer->warnings > MAX_WARNINGS)
		warnings_add(request->warnings,
			     "%s: there are %zu more such warnings about its functions",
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
				 "in a library, or inlined without a trace" :
				 "inlined, stripped or in a library");
}

/* The brackets of Go's "main.Get[string]" make no glob, if there is such a function. */
static void find_copies(struct placer *placer)
{
	struct name_pattern *pattern = &placer->pattern;
	char *glob = pattern->glob;

	vec_for_each(program, &placer->programs)
		inline_namespaces_find(program_dwarf(*program), &pattern->inlined);
	if (glob && strchr(pattern->text, '[')) {
		pattern->glob = NULL;
		vec_for_each(program, &placer->programs)
			copies_find(&placer->copies, *program, pattern, &placer->request->texts);
		if (placer->copies.len)
			return free(glob);
		pattern->glob = glob;
	}
	vec_for_each(program, &placer->programs)
		copies_find(&placer->copies, *program, pattern, &placer->request->texts);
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
	find_copies(&placer);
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
	table_free(&placer.placed);
	return ret;
}
