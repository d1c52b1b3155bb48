// SPDX-License-Identifier: GPL-2.0
/* kprobe:, kretprobe: and kcall:, on every function of the kernel and its modules that matches. */
#include <ctype.h>
#include <fnmatch.h>

#include "base/search.h"
#include "capture/events/return-ip.h"
#include "capture/options/system.h"
#include "capture/probes/arguments.h"
#include "capture/probes/kernel-debug.h"
#include "capture/probes/placement.h"
#include "decode/trace/probe-fields.h"

/* A warning names no more functions than this. */
#define MAX_NAMED 5

struct kernel_function {
	/* @module is "" for the kernel itself. Equal texts have one address. */
	const char *symbol, *name, *module;
	/* 0 if the kernel hides it. */
	u64 addr;
	enum copy_kind kind;
	/* Another symbol has the same name: in @module, and among those that the kernel would search. */
	bool has_namesake, ambiguous;
	bool has_part;
};

struct kernel_functions {
	struct kernel_function *items;
	size_t len, room;
};

struct placer {
	struct probe_request *request;
	struct placement *placement;
	/* A glob, or NULL for the kernel and all modules. */
	char *module;
	struct name_pattern pattern;
	struct kernel_functions functions;
	u64 identity;
	/* What a kretprobe and function_graph replace a return address with, or 0. */
	u64 kretprobe_trampoline, graph_trampoline;
	bool has_rethook;
	/* The kernel's code that has run only at boot. */
	u64 init_start, init_end;
};

struct symbol_count {
	struct {
		/* @module is NULL for all modules and the kernel. */
		const char *module, *symbol;
	} key;
	u32 count;
};

struct symbol_counts {
	TABLE(struct symbol_count) all;
};

/* Takes "NAME [MODULE]", as kallsyms and ftrace write it, apart. Returns the module or "". */
static char *split_module(char *line)
{
	char *module = strchr(line, '[');

	line[strcspn(line, " \t")] = 0;
	if (!module)
		return "";
	*strchrnul(module, ']') = 0;
	return module + 1;
}

static void note_landmark(struct placer *placer, const char *symbol, u64 addr)
{
	symbol += strspn(symbol, "_");
	if (!strcmp(symbol, "arch_rethook_trampoline")) {
		placer->kretprobe_trampoline = addr;
		placer->has_rethook = true;
	} else if (!strcmp(symbol, "kretprobe_trampoline")) {
		placer->kretprobe_trampoline = addr;
	} else if (!strcmp(symbol, "return_to_handler")) {
		placer->graph_trampoline = addr;
	} else if (!strcmp(symbol, "sinittext")) {
		placer->init_start = addr;
	} else if (!strcmp(symbol, "einittext")) {
		placer->init_end = addr;
	}
}

static u32 *count_of(struct symbol_counts *counts, const char *module, const char *symbol)
{
	struct symbol_count wanted = { .key = { module, symbol } };

	return &table_add(&counts->all, &wanted.key)->count;
}

static void read_symbols(struct placer *placer)
{
	struct strings *texts = &placer->request->texts;
	struct symbol_counts counts = {};
	struct buffer text = {};
	char *rest, *line;

	if (placer->request->rebuilt)
		kernel_list_build(placer->request->rebuilt, &text);
	else
		read_text(&text, "/proc/kallsyms");
	for (rest = text.items; (line = strsep(&rest, "\n")) && *line;) {
		struct kernel_function function = { .addr = strtoull(line, &line, 16) };
		char *module, *name;

		if (strlen(line) < 4 || !strchr("tTwW", line[1]) || !strncmp(line + 3, "__pfx_", 6))
			continue;
		module = split_module(line + 3);
		note_landmark(placer, line + 3, function.addr);
		name = name_pattern_match(&placer->pattern, line + 3, &function.kind);
		if (!name)
			continue;
		function.symbol = strings_add(texts, line + 3);
		function.name = strings_add(texts, name);
		function.module = strings_add(texts, module);
		free(name);
		++*count_of(&counts, function.module, function.symbol);
		++*count_of(&counts, NULL, function.symbol);
		if (!placer->module || !fnmatch(placer->module, *module ? module : "vmlinux", 0))
			vec_push(&placer->functions, function);
	}
	vec_for_each(function, &placer->functions) {
		function->has_namesake = *count_of(&counts, function->module, function->symbol) > 1;
		function->ambiguous = *function->module ?
					      function->has_namesake :
					      *count_of(&counts, NULL, function->symbol) > 1;
	}
	table_free(&counts.all);
	vec_free(&text);
}

static int compare_functions(const void *left, const void *right)
{
	const struct kernel_function *a = left, *b = right;

	return compare(a->addr, b->addr) ?: strcmp(a->symbol, b->symbol);
}

static void drop_aliases(struct placer *placer)
{
	size_t kept = 0;

	vec_for_each(function, &placer->functions) {
		if (!kept || !function->addr ||
		    function->addr != placer->functions.items[kept - 1].addr)
			placer->functions.items[kept++] = *function;
	}
	placer->functions.len = kept;
}

/* Whether @function is code that a tracepoint or a static call is made of, or that has been freed. */
static bool is_machinery(const struct placer *placer, const struct kernel_function *function)
{
	static const char *const prefixes[] = { "trace_event_", "trace_raw_output_", "perf_trace_",
						"__bpf_trace_", "__SCT__",	     "profring_" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (!strncmp(function->symbol, prefixes[i], strlen(prefixes[i])))
			return true;
	}
	return placer->init_start <= function->addr && function->addr < placer->init_end;
}

/* Tells of the functions among @left_out that are no other name of one that is probed. */
static void warn_of_untraceable(struct placer *placer, const struct kernel_functions *left_out)
{
	struct buffer names = {};
	size_t count = 0;
	u64 last = 0;

	vec_for_each(function, left_out) {
		size_t at = count_leading(i, placer->functions.len,
					  placer->functions.items[i].addr < function->addr);

		if (is_machinery(placer, function) ||
		    (function->addr && (function->addr == last ||
					(at < placer->functions.len &&
					 placer->functions.items[at].addr == function->addr))))
			continue;
		last = function->addr;
		if (count++ < MAX_NAMED)
			buffer_printf(&names, "%s%s", names.len ? ", " : "", function->symbol);
	}
	if (count > MAX_NAMED)
		buffer_printf(&names, " and %zu more", count - MAX_NAMED);
	if (count && !placer->request->lists)
		warnings_add(
			placer->request->warnings,
			"%s leaves out %s, which the kernel refuses as notrace code, like an __exit function or the copy of an inline one",
			placer->request->text, buffer_text(&names));
	vec_free(&names);
}

/* Leaves out what ftrace cannot trace, which the kernel would refuse with a warning in its log. */
static void keep_traceable(struct placer *placer)
{
	struct strings *texts = &placer->request->texts;
	struct kernel_functions left_out = {};
	struct symbol_counts traceable = {};
	struct buffer text = {};
	char *rest, *line;
	size_t kept = 0;

	read_text(&text, "/proc/self/fd/%d/available_filter_functions", placer->request->tracefs);
	for (rest = text.items; (line = strsep(&rest, "\n"));) {
		const char *module = split_module(line);

		if (strstr(line, placer->pattern.word))
			++*count_of(&traceable, strings_add(texts, module),
				    strings_add(texts, line));
	}
	vec_for_each(function, &placer->functions) {
		if (!text.len || *count_of(&traceable, function->module, function->symbol))
			placer->functions.items[kept++] = *function;
		else
			vec_push(&left_out, *function);
	}
	placer->functions.len = kept;
	drop_aliases(placer);
	if (placer->functions.len <= MAX_FUNCTIONS)
		warn_of_untraceable(placer, &left_out);
	vec_free(&left_out);
	table_free(&traceable.all);
	vec_free(&text);
}

/* A probe by name comes back when its module is loaded again, and one by address does not. */
static struct site *add_site(struct placer *placer, enum role role,
			     const struct kernel_function *function)
{
	struct strings *texts = &placer->request->texts;
	u64 offset = placer->pattern.offset;
	struct site site = { .function = function->symbol };

	if (function->addr && role != ROLE_EXIT)
		site.offset = function->addr + offset;
	if (function->ambiguous && function->addr)
		site.where = strings_addf(texts, "0x%llx", function->addr + offset);
	else
		site.where = strings_addf(texts, "%s%s%s+%llu", function->module,
					  *function->module ? ":" : "", function->symbol, offset);
	if (function->ambiguous && *function->module &&
	    !words_contain(&placer->placement->modules, function->module))
		vec_push(&placer->placement->modules, xstrdup(function->module));
	site_set_number(placer->request, &site, PROBE_SITE, "u16",
			placer->placement->sites[role].len);
	vec_push(&placer->placement->sites[role], site);
	return vec_last(&placer->placement->sites[role]);
}

static void set_function(struct placer *placer, struct site *site, const char *name)
{
	if (placer->pattern.glob || is_call_tree(placer->request))
		site_set_number(placer->request, site, PROBE_FUNCTION, "u32",
				placement_function(placer->placement, name));
}

static void describe_site(struct placer *placer, struct site *site, const char *name,
			  enum role role)
{
	set_function(placer, site, name);
	site_set_frame(placer->request, site, role, placer->identity);
}

/* BTF has one prototype for a name, and a copy's arguments may be others than the prototype's. */
static struct call_start start_of(struct placer *placer, const struct kernel_function *function,
				  Dwarf_Die *die)
{
	struct kernel_debug *debug = placer->request->kernel;
	struct call_start start = {
		.convention = function->kind == COPY_WHOLE ? CONVENTION_C : CONVENTION_UNKNOWN,
		.numbered_only = placer->pattern.glob,
		.assignments = &placer->request->assignments,
		.named_copy = function->kind == COPY_WHOLE && is_compilers_copy(function->symbol)
	};
	Dwarf_Addr bias;
	Dwarf *dwarf;

	if (placer->pattern.glob && !placer->request->exits)
		return start;
	start.btf = kernel_btf(debug, function->module);
	if (start.btf && !function->has_namesake)
		start.prototype = btf_function(start.btf, function->name);
	/* The kernel's own DWARF is too large to search for each function of a glob. */
	if ((start.prototype && function->kind == COPY_WHOLE) ||
	    (placer->pattern.glob && !*function->module))
		return start;
	dwarf = kernel_dwarf(debug, function->module, &bias);
	start.addr = function->addr - bias;
	if (function_die(dwarf, function->name, &start.addr, die))
		start.die = die;
	if (start.die && has_cfa_frame_base(die))
		start.cfa = &cfa_at_entry;
	return start;
}

/* The recorder takes the values that another build of the module has moved out of its records. */
static void note_types(struct placer *placer, struct site *site,
		       const struct kernel_function *function, const struct call_start *start)
{
	if (!*function->module || function->ambiguous || (!start->prototype && !start->die))
		return;
	values_set(&site->values, (struct value){ .name = PROBE_ABSENT });
	site_set_number(placer->request, site, PROBE_TYPED, "u8", 0);
	site->typed_by = function->module;
}

static void add_exit(struct placer *placer, const struct kernel_function *function,
		     const struct call_start *start)
{
	struct site *site = add_site(placer, ROLE_EXIT, function);
	struct data_type type;
	bool typed =
		start->prototype || (start->die && result_type(start->die, CONVENTION_C, &type));

	if (start->prototype)
		type = type_from_btf(start->btf, btf_return_type(start->btf, start->prototype));
	if (!strstr(function->symbol, ".isra"))
		result_add(&site->values, typed ? &type : NULL, LANGUAGE_C, true);
	note_types(placer, site, function, start);
	describe_site(placer, site, function->name, ROLE_EXIT);
	site_set_number(placer->request, site, PROBE_POPPED, "u8", RETURN_POPS);
	if (placer->has_rethook)
		vec_push(&site->values, { .name = PROBE_RETURN_IP,
					  .place = INSTRUCTION_POINTER,
					  .fetched_as = "x64" });
}

/* A kernel that unwinds by frame pointers skips the caller of a function that has just been entered. */
static void set_hidden_caller(struct placer *placer, struct site *site)
{
	struct probe_request *request = placer->request;

	if (!request->chains || !placer->kretprobe_trampoline)
		return;
	vec_push(&site->values,
		 { .name = PROBE_KERNEL_CALLER, .place = RETURN_ADDRESS, .fetched_as = "x64" });
	site_set_number(request, site, PROBE_KRETPROBE_TRAMPOLINE, "x64",
			placer->kretprobe_trampoline);
	site_set_number(request, site, PROBE_GRAPH_TRAMPOLINE, "x64", placer->graph_trampoline);
}

static void add_function(struct placer *placer, const struct kernel_function *function)
{
	struct probe_request *request = placer->request;
	Dwarf_Die die;
	struct call_start start = start_of(placer, function, &die);
	struct site *site = add_site(placer, ROLE_ENTRY, function);

	if (request->exits)
		add_exit(placer, function, &start);
	if (!request->entries || placer->pattern.offset)
		return;
	arguments_add(&site->values, &start, &request->texts);
	note_types(placer, site, function, &start);
	describe_site(placer, site, function->name, ROLE_ENTRY);
	set_hidden_caller(placer, site);
	if (function->kind != COPY_WHOLE && !start.die && !placer->pattern.glob)
		warnings_add(
			request->warnings,
			"%s: the records of %s will have no arguments, as the compiler may have moved them in that copy",
			request->text, function->symbol);
}

/* A call that comes to @part from the rest of its function is no new call. */
static void add_splits(struct placer *placer, const struct kernel_function *part)
{
	vec_for_each(whole, &placer->functions) {
		if (whole->kind == COPY_PART || whole->name != part->name ||
		    whole->module != part->module || !part->addr)
			continue;
		vec_push(&placer->placement->splits, { whole->addr, part->addr });
		/* An event of returns tells the gate of them already. */
		if (!whole->has_part && !placer->request->exits)
			add_site(placer, ROLE_NO_JUMP, whole);
		whole->has_part = true;
	}
}

static bool has_clone(const struct placer *placer, const char *module)
{
	vec_for_each(function, &placer->functions) {
		if (function->module == module && function->kind == COPY_CLONE)
			return true;
	}
	return false;
}

static void add_instance(struct placer *placer, struct instance *instance,
			 const struct kernel_function *function)
{
	struct probe_request *request = placer->request;
	struct call_start start = { .die = instance->moved ? NULL : &instance->die,
				    .addr = instance->start,
				    .view = instance->view,
				    .assignments = &request->assignments,
				    .numbered_only = placer->pattern.glob };
	struct site *site = add_site(placer, ROLE_ENTRY, function);

	site_set_condition(request, site, instance->condition);
	arguments_add(&site->values, &start, &request->texts);
	set_function(placer, site, instance->name);
}

/*
 * Returns whether @module has debug information. A glob stands for the functions that have code of
 * their own, and not for the thousands that headers have.
 */
static bool add_instances(struct placer *placer, const char *module)
{
	struct probe_request *request = placer->request;
	struct instances instances = {};
	Dwarf_Addr bias;
	Dwarf *dwarf = kernel_dwarf(request->kernel, module, &bias);
	struct kernel_code code = { request->kernel, bias };
	struct code_reader reader = { .decode = kernel_decode, .context = &code };
	struct name_pattern pattern = placer->pattern;
	struct words listed = {};

	vec_for_each(function, &placer->functions) {
		if (function->module == module)
			vec_push(&listed, xstrdup(function->name));
	}
	pattern.among = pattern.glob ? &listed : NULL;
	instances.one_is_enough = request->exits;
	if (dwarf)
		instances_find(&instances, dwarf, request->exits ? NULL : &reader, &pattern,
			       &request->texts);
	if (!request->exits)
		request_warn_if_inexact(request, &instances,
					!pattern.glob && has_clone(placer, module));
	vec_for_each(instance, &instances) {
		if (!kernel_has_code(dwarf, instance->addr))
			continue;
		if (request->exits) {
			request_warn_of_inlined_exits(request, instance->name, pattern.glob);
			break;
		}
		add_instance(placer, instance,
			     &(struct kernel_function){ .symbol = instance->name,
							.module = module,
							.addr = instance->addr + bias,
							.ambiguous = true });
	}
	words_free(&listed);
	vec_free(&instances);
	return dwarf;
}

static void add_module(struct placer *placer, const char *module)
{
	struct probe_request *request = placer->request;
	bool described =
		!placer->pattern.offset && add_instances(placer, module) && !request->exits;
	bool warned = false;

	vec_for_each(function, &placer->functions) {
		if (function->module != module ||
		    (function->kind != COPY_WHOLE && placer->pattern.offset) ||
		    (function->kind == COPY_PART && described))
			continue;
		add_function(placer, function);
		if (function->kind != COPY_PART)
			continue;
		add_splits(placer, function);
		if (!warned)
			warnings_add(
				request->warnings,
				"%s: callers may have inlined the tests that lead to %s%s, and the calls that end in those tests will not be seen",
				request->text, function->symbol,
				placer->pattern.glob ? " and the like" : "");
		warned = true;
	}
}

static int place(struct placer *placer)
{
	struct probe_request *request = placer->request;
	const char *named = strings_add(&request->texts, placer->module ?: "");
	struct words modules = {};

	request->kernel = request->rebuilt ?: kernel_debug_new();
	/* The kernel keeps a probe for a module that is still to be loaded. */
	if (!placer->functions.len && placer->module && !placer->pattern.glob &&
	    !strpbrk(named, "*?[") && !kernel_has_module(named)) {
		vec_push(&placer->functions, { .symbol = placer->pattern.text,
					       .name = placer->pattern.text,
					       .module = named });
		warnings_add(
			request->warnings,
			"%s: the module %s is not loaded, so the name cannot be checked, and the probe will lack parameters, copies and inlined calls",
			request->text, named);
	}
	vec_for_each(function, &placer->functions) {
		placer->identity += hash_bytes(function->symbol, strlen(function->symbol));
		if (!words_contain(&modules, function->module))
			vec_push(&modules, xstrdup(function->module));
	}
	if (!modules.len)
		vec_push(&modules, xstrdup(strcmp(named, "vmlinux") ? named : ""));
	vec_for_each(module, &modules)
		add_module(placer, strings_add(&request->texts, *module));
	words_free(&modules);
	return placer->placement->sites[request->entries ? ROLE_ENTRY : ROLE_EXIT].len ? 0 :
											 -ENOENT;
}

static int parse(struct placer *placer, const char **pattern)
{
	const struct probe_request *request = placer->request;
	const char *colon = strchr(request->target, ':');
	int prefix = (int)(request->target - request->text);

	*pattern = colon && colon[1] != ':' ? colon + 1 : request->target;
	if (*pattern != request->target)
		placer->module = xstrndup(request->target, colon - request->target);
	/* A module's file may have a dash where its name has an underscore. */
	for (char *at = placer->module;
	     at && (at = strchr(at, '-')) && !strchr(placer->module, '[');)
		*at = '_';
	name_pattern_init(&placer->pattern, *pattern);
	if (!**pattern || isdigit((u8) * *pattern) || strpbrk(request->target, " \t\n/%#"))
		return error_set(request->err, EUSAGE,
				 "-e takes %.*sFUNCTION or %.*sMODULE:FUNCTION, not '%s'", prefix,
				 request->text, prefix, request->text, request->text);
	if (placer->pattern.offset && (request->exits || placer->pattern.glob))
		return error_set(request->err, EUSAGE,
				 "%s: an offset goes with kprobe: and one function's name",
				 request->text);
	return 0;
}

int place_in_kernel(struct probe_request *request)
{
	struct placer placer = { .request = request, .placement = placement_new(request) };
	const char *pattern;
	int ret = parse(&placer, &pattern);

	if (!ret)
		read_symbols(&placer);
	vec_sort(&placer.functions, compare_functions);
	if (!ret && placer.pattern.glob && !request->rebuilt)
		keep_traceable(&placer);
	else
		drop_aliases(&placer);
	for (size_t i = 0; request->lists && i < placer.functions.len; i++)
		request_list(request, pattern, placer.functions.items[i].name);
	if (!ret && !request->lists)
		ret = placement_check_size(request, placer.functions.len) ?: place(&placer);
	if (ret == -ENOENT || (!ret && request->lists && !request->listed.len))
		ret = error_set(
			request->err, ENOENT,
			"%s: the kernel has no such function%s, or has inlined it; see /proc/kallsyms%s",
			request->text, placer.pattern.glob ? " that may be probed" : "",
			placer.module || placer.pattern.glob ?
				"" :
				", or for a module's inlined function say MODULE:FUNCTION");
	name_pattern_free(&placer.pattern);
	free(placer.module);
	vec_free(&placer.functions);
	return ret;
}
