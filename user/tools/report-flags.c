// SPDX-License-Identifier: GPL-2.0
/* profring-report's flags, and what they imply for each other. */
#include <getopt.h>
#include <strings.h>

#include "analysis/filter/filter.h"
#include "analysis/span/feed.h"
#include "analysis/span/kind-calls.h"
#include "output/text/fields.h"
#include "tools/report.h"

#define MAX_JOBS 1024
#define MAX_WORST 10000
#define MAX_COLUMN_WIDTH 4096
#define MAX_SLOWER_PERCENT 1e6

const char *const format_names[] = {
	"text", "json", "csv", "folded", "html", "pprof", "trace", NULL
};

/* The place of @word in @names, which ends with NULL; or -1. */
static int find_word(const char *word, const char *const *names)
{
	for (int i = 0; names[i]; i++)
		if (!strcasecmp(word, names[i]))
			return i;
	return -1;
}

static int parse_u32(const char *what, const char *text, u32 least, u32 most, u32 *value,
		     struct error *err)
{
	u64 wide = 0;
	int ret = parse_u64(what, text, least, most, &wide, err);

	*value = wide;
	return ret;
}

/* The parts of -g's value. The first four are words, and the others numbers. */
enum graph_part {
	PART_STYLE,
	PART_ORDER,
	PART_VALUE,
	PART_KEY,
	PART_THRESHOLD,
	PART_LIMIT,
};

/* As in perf, words come in any order. The first number is the threshold, the next the limit. */
static int parse_graph_word(struct graph_options *graph, const char *word, int *numbers,
			    struct error *err)
{
	static const char *const words[][6] = {
		[PART_STYLE] = { "graph", "fractal", "flat", "folded", "none" },
		[PART_ORDER] = { "", "caller", "callee" },
		[PART_VALUE] = { "percent", "period", "count" },
		[PART_KEY] = { "function", "address", "srcline" },
	};
	unsigned int *const members[] = { &graph->style, &graph->order, &graph->value,
					  &graph->key };

	for (int part = 0; part < PART_THRESHOLD; part++) {
		if (find_word(word, words[part]) >= 0) {
			*members[part] = find_word(word, words[part]);
			return part;
		}
	}
	if (!strcasecmp(word, "branch"))
		return error_set(
			err, EUSAGE,
			"-g branch is perf's, and profring lacks it: -b counts the branches");
	if (strchr("0123456789.", *word) && !(*numbers)++)
		return parse_double("-g", word, 0, 100, &graph->threshold, err) ?: PART_THRESHOLD;
	if (strchr("0123456789", *word))
		return parse_u32("-g", word, 0, U32_MAX, &graph->limit, err) ?: PART_LIMIT;
	return error_set(
		err, EUSAGE,
		"-g: '%s' is not graph, fractal, flat, folded, none, caller, callee, function, address, srcline, percent, period, count or a number",
		word);
}

static bool same_graph(const struct graph_options *a, const struct graph_options *b)
{
	return a->style == b->style && a->order == b->order && a->value == b->value &&
	       a->key == b->key && a->threshold == b->threshold && a->limit == b->limit;
}

/* -G is -g caller, and so is a bare -g unless another says otherwise. */
static int add_graph(const struct flag_use *use)
{
	struct flags *flags = use->target;
	struct graph_options *graph = &flags->view.graph;
	struct words words = {};
	int numbers = 0, part = 0;

	words_split(&words, use->flag->value ? use->text ?: "" : "caller");
	if (!words.len && !graph->order)
		graph->order = ORDER_CALLER;
	for (size_t i = 0; i < words.len && part >= 0; i++) {
		struct graph_options before = *graph;

		part = parse_graph_word(graph, words.items[i], &numbers, use->err);
		if (part >= 0 && flags->graph_parts >> part & 1 && !same_graph(&before, graph))
			part = error_set(use->err, EUSAGE,
					 "-g: '%s' contradicts an earlier word; give only one",
					 words.items[i]);
		flags->graph_parts |= part >= 0 ? 1U << part : 0;
	}
	words_free(&words);
	return min(part, 0);
}

/* Only the first list's "+" says that the usual keys or columns come before it. */
static int add_keys(const struct flag_use *use)
{
	struct flag_use later = *use;

	later.text += *(const char **)use->target && *use->text == '+';
	return flag_add_list(&later);
}

static int set_stdio(const struct flag_use *use)
{
	struct flags *flags = use->target;

	flags->stdio = true;
	flags->tui = false;
	return 0;
}

/* A bool that the second of the row's two words sets. */
static int set_second_word(const struct flag_use *use)
{
	struct flag_use as_word = *use;
	int place = 0, ret;

	as_word.target = &place;
	ret = flag_set_word(&as_word);
	*(bool *)use->target = place;
	return ret;
}

static int set_colour(const struct flag_use *use)
{
	struct flag_use with_value = *use;

	with_value.text = use->text ?: "always";
	return flag_set_word(&with_value);
}

static int add_widths(const struct flag_use *use)
{
	struct table_options *table = use->target;
	struct words words = {};
	int ret = 0;

	words_split(&words, use->text);
	for (size_t i = 0; i < words.len && !ret; i++) {
		vec_push(&table->widths, 0);
		ret = parse_u32(use->what, words.items[i], 0, MAX_COLUMN_WIDTH,
				vec_last(&table->widths), use->err);
	}
	words_free(&words);
	return ret;
}

static int set_separator(const struct flag_use *use)
{
	if (!*use->text || strchr(use->text, '.'))
		return error_set(
			use->err, EUSAGE,
			"-t takes any text without a '.', which stands for it within names");
	return flag_set_text(use);
}

/* As in perf, a bare number is in seconds. */
static int set_quantum(const struct flag_use *use)
{
	static const char *const units[] = { "ns", "us", "ms", "s", "", NULL };
	char *end;
	double value = strtod(use->text, &end);
	int unit = find_word(end + strspn(end, " "), units);

	for (int i = 0; i < min(unit, 3); i++)
		value *= 1000;
	if (unit < 0 || !(value >= 1 && value < 0x1p63))
		return error_set(use->err, EUSAGE,
				 "%s: '%s' is not a time such as 100ms, 1.5s or 20us", use->what,
				 use->text);
	*(u64 *)use->target = (u64)(value + 0.5);
	return 0;
}

static int set_annotate(const struct flag_use *use)
{
	struct flags *flags = use->target;

	flags->annotate = true;
	flags->annotation.symbol = use->text;
	return 0;
}

static int set_summary(const struct flag_use *use)
{
	struct flags *flags = use->target;

	flags->summary = true;
	*(strcmp(use->flag->name, "stats") ? &flags->view.header : &flags->view.stats) = true;
	return 0;
}

#define AT(kind, ...) FLAG_##kind(struct flags, __VA_ARGS__)
#define EITHER(member, list) AT(CALL, member, set_second_word), .words = (list)

#define SORT_KEYS                                                                                \
	"comm pid tid dso sym symoff cpu parent srcline srcfile host time cmdline cgroup waker " \
	"blocker trace dso_from dso_to sym_from sym_to mispredict cycles mem tlb snoop locked "  \
	"local_weight weight symbol_daddr dso_daddr"

/* clang-format off */
static const struct flag table[] = {
	{ FLAG_HEADING("Input") },
	{ 'i', "input", "FILE", "a recording, or - (default perf.data); repeat to merge",
	  AT(WORDS, profile.inputs) },
	{ 0, "symfs", "DIR", "look for binaries under DIR", AT(TEXT, profile.names.symfs) },
	{ 0, "kallsyms", "FILE", "take the kernel's symbols from FILE",
	  AT(TEXT, profile.names.kallsyms) },
	{ 'j', "jobs", "THREADS", "threads to use (default: one for each CPU)",
	  AT(NUMBER, profile.jobs, 1, MAX_JOBS) },
	{ 'f', "force", NULL, "accepted for perf's sake; anyone's file is read", FLAG_IGNORED },

	{ FLAG_HEADING("Counting") },
	{ 's', "sort", "KEYS", "comm, pid, tid, dso, sym, cpu, srcline, srcfile, time, host, "
	  "cmdline, cgroup, waker, blocker, parent, branch and mem keys, FIELD or FIELD.log2",
	  AT(ADD, query.sort, add_keys), .words = SORT_KEYS },
	{ 0, "[no-]children", NULL, "add callees' samples to callers (default with chains)",
	  AT(CHOICE, query.children) },
	{ 'b', "[no-]branch-stack", NULL, "count branches (default when they were recorded)",
	  AT(CHOICE, query.branches) },
	{ 0, "mem-mode", NULL, "count memory accesses by their weight",
	  AT(SWITCH, query.mem_mode) },
	{ 0, "[no-]inline", NULL, "show inlined functions in call chains",
	  AT(CHOICE, query.inlines) },
	{ 0, "inline-self", NULL, "give inlined functions their own self time",
	  AT(SWITCH, query.inline_self) },
	{ 0, "fold-unnamed", NULL, "one row for all of an object's bare addresses",
	  AT(SWITCH, query.fold_unnamed) },
	{ 0, "[no-]demangle", NULL, "demangle C++ and Rust names (default)",
	  AT(INVERSE, profile.names.no_demangle) },
	{ 0, "max-stack", "N", "use only the innermost N frames",
	  AT(NUMBER, query.max_stack, 1, U32_MAX) },

	{ FLAG_HEADING("Latency and values") },
	{ 0, "span", "BEGIN,END[,KEY]", "pair two events by a field (default: by tid), and report "
	  "the spans and their duration; or block, syscall, irq, wakeup, kmalloc or calls; repeatable", AT(WORDS, spans.specs) },
	{ 0, "open", NULL, "report the spans that never ended, and their age", AT(SWITCH, spans.open) },
	{ 0, "why", NULL, "name what made the slow spans slow: those that pass --filter, or the "
	  "longest 1%; needs a recording made with --off-cpu", AT(SWITCH, why) },
	{ 0, "value", "FIELD", "weigh samples by a field, and show its sum and percentiles",
	  AT(TEXT, query.value) },
	{ 0, "worst", "N", "list the N highest values, or the N longest waits",
	  AT(NUMBER, query.worst, 1, MAX_WORST) },
	{ 0, "time-quantum", "TIME", "the step of -s time (default 100ms)",
	  AT(CALL, query.time_quantum, set_quantum) },

	{ FLAG_HEADING("Filters") },
	{ 'e', "event", "NAMES", "only these events; * and ? match",
	  AT(LIST, query.filter.events) },
	{ 0, "filter", "TEST", "only samples whose fields pass, as in 'bytes > 4096'",
	  AT(TEST, query.filter.fields) },
	{ 'C', "cpu", "CPUS", "only these CPUs, such as 0-3,8", AT(LIST, query.filter.cpus) },
	{ 'c', "comms", "LIST", "only these commands", AT(LIST, query.filter.comms) },
	{ 'd', "dsos", "LIST", "only these objects", AT(LIST, query.filter.dsos) },
	{ 'S', "symbols", "LIST", "only these functions", AT(LIST, query.filter.symbols) },
	{ 0, "symbol-filter", "TEXT", "only functions with TEXT in their name",
	  AT(LINES, query.filter.symbol_part) },
	{ 0, "pid", "LIST", "only these processes", AT(LIST, query.filter.pids) },
	{ 0, "tid", "LIST", "only these threads", AT(LIST, query.filter.tids) },
	{ 0, "time", "START,STOP", "only this time: in seconds, or from the start as +1.5,+2; or "
	  "10%-20%, or 10%/2", AT(LINES, query.filter.time) },
	{ 'p', "parent", "REGEX", "group by the first caller that matches",
	  AT(TEXT, query.parent) },
	{ 'x', "exclude-other", NULL, "drop samples that have no such caller",
	  AT(SWITCH, query.exclude_other) },
	{ 'U', "hide-unresolved", NULL, "drop addresses that have no symbol",
	  AT(SWITCH, query.hide_unresolved) },
	{ 0, "percent-limit", "N", "drop rows below N percent",
	  AT(REAL, query.percent_limit, 0, 100) },
	{ 0, "percentage", "absolute|relative", "shares of all samples (default), or of those shown",
	  EITHER(query.relative, "absolute relative") },

	{ FLAG_HEADING("Other views") },
	{ 0, "diff", "FILE", "what has changed since this older recording; may repeat",
	  AT(WORDS, baselines) },
	{ 0, "fail-slower", "PERCENT", "with --diff: exit 3 if CPU or elapsed time rose by more, "
	  "or 4 if noise could explain that; each FILE is one run",
	  AT(REAL, fail_slower, 0, MAX_SLOWER_PERCENT) },
	{ 0, "fail-above", "POINTS", "with --diff: exit 1 if a function's share rose by more, "
	  "beyond noise", AT(REAL, fail_above, 0, 100) },
	{ 0, "annotate", "[SYMBOL]", "samples by source line and instruction, of one function or "
	  "of all", .set = set_annotate, .takes = flag_takes_any },
	{ 'M', "disassembler-style", "att|intel", "the syntax of x86 instructions",
	  EITHER(annotation.intel_syntax, "att intel") },
	{ 0, "tasks", NULL, "the process tree, with wall and CPU time", AT(SWITCH, tasks) },
	{ 0, "header", NULL, "begin with what the recording says of itself",
	  AT(SWITCH, view.header) },
	{ 0, "header-only", NULL, "show only that", .set = set_summary },
	{ 'I', "show-info", NULL, "the header, with the machine's topology and caches",
	  AT(SWITCH, view.show_info) },
	{ 0, "stats", NULL, "count the records by type", .set = set_summary },
	{ 'D', "dump-raw-trace", NULL, "every record, in hexadecimal and decoded",
	  AT(SWITCH, raw) },

	{ FLAG_HEADING("The table") },
	{ 'g', "call-graph", "[SPEC]", "graph|fractal|flat|folded|none, THRESHOLD[,LINES], "
	  "caller|callee, function|address|srcline, percent|period|count",
	  .set = add_graph, .repeats = true, .takes = flag_takes_any,
	  .words = "graph fractal flat folded none caller callee function address srcline percent "
		   "period count" },
	{ 'G', "inverted", NULL, "the same as -g caller", .set = add_graph },
	{ 'n', "show-nr-samples", NULL, "add a column of sample counts; fold by samples",
	  AT(SWITCH, view.show_samples) },
	{ 0, "show-total-period", NULL, "add a column of periods; fold by period",
	  AT(SWITCH, view.show_period) },
	{ 'F', "fields", "FIELDS", "the columns: overhead, overhead_children, sample, period, rate, "
	  "sum, min, mean, p50, p90, p99, max and sort keys; +FIELDS adds to the usual",
	  AT(ADD, view.table.fields, add_keys),
	  .words = "overhead overhead_children sample period " SORT_KEYS },
	{ 0, "hierarchy", NULL, "a level for each sort key", AT(SWITCH, view.table.hierarchy) },
	{ 0, "[no-]group", NULL, "a group's events side by side", AT(SWITCH, view.table.group) },
	{ 0, "group-sort-idx", "N", "order a group by its member N, from 0",
	  AT(NUMBER, view.table.sort_member, 0, U32_MAX) },
	{ 't', "field-separator", "TEXT", "TEXT between columns, and no padding",
	  AT(CALL, view.table.separator, set_separator) },
	{ 'w', "column-widths", "LIST", "these widths; 0 leaves one alone",
	  AT(ADD, view.table, add_widths) },
	{ 'v', "verbose", NULL, "show objects' paths and functions' addresses",
	  AT(SWITCH, view.table.verbose) },

	{ FLAG_HEADING("Output") },
	{ 0, "format", "FORMAT", "text (default), json, csv, folded, html, pprof or trace",
	  AT(WORD, format, "text json csv folded html pprof trace") },
	{ 'o', "output", "FILE", "write to FILE", AT(TEXT, output) },
	{ 0, "pprof-fit", NULL, "prune a pprof file to 16,000 samples and 4 MiB",
	  AT(SWITCH, view.fit) },
	{ 0, "tui", NULL, "browse the profile in the terminal", AT(SWITCH, tui) },
	{ 0, "stdio", NULL, "every row and its call graph, on a terminal too", .set = set_stdio },
	{ 0, "stdio-color", "[WHEN]", "always, never or auto (default: on a terminal)",
	  AT(CALL, colour, set_colour), .words = "auto always never", .takes = flag_takes_any },
	{ 0, "no-pager", NULL, "don't page on a terminal", AT(SWITCH, no_pager) },
	{ 'q', "quiet", NULL, "no warnings, headings or progress bar", AT(SWITCH, view.quiet) },
	{ 'h', "help", NULL, "this text", .set = flag_help },
	{ 0, "version", NULL, "the version", .set = flag_version },
	{ .table = lacking_flags },
	{},
};
/* clang-format on */

static const struct cli cli = {
	.usage = "usage: profring-report [-i FILE|-] [OPTION]...\n"
		 "Shows where the samples of a perf.data recording fell.\n",
	.examples = "  profring-report --no-children -g none         the hottest functions\n"
		    "  profring-report -S malloc -g callee           who calls malloc\n"
		    "  profring-report --format html -o report.html  a flame graph and a timeline\n"
		    "  profring-report --span drv:submit,drv:done,tag -s duration.log2 --worst 3\n"
		    "  profring-report --diff old.data --fail-slower 10\n"
		    "  profring-report -i a.data -i b.data -s host   two machines at once\n",
	.flags = table,
};

/* Refuses two views at once, and what the chosen view would pass over. */
static int check_views(const struct flags *flags, struct error *err)
{
	const struct table_options *layout = &flags->view.table;
	int views = !!flags->baselines.len + flags->annotate + flags->summary + flags->tasks +
		    flags->raw;

	if ((flags->fail_above >= 0 || flags->fail_slower >= 0) && !flags->baselines.len)
		return error_set(err, EUSAGE, "--fail-%s needs --diff OLD",
				 flags->fail_above >= 0 ? "above" : "slower");
	if (flags->tui &&
	    (views > !!flags->baselines.len || flags->fail_above >= 0 || flags->fail_slower >= 0 ||
	     flags->output || flags->format != FORMAT_TEXT || layout->hierarchy || layout->group))
		return error_set(
			err, EUSAGE,
			"--tui goes with no view but --diff, and with no --format or -o; its key a annotates");
	if (views > 1)
		return error_set(
			err, EUSAGE,
			"give only one of --diff, --annotate, --tasks, -D, and --stats or --header-only");
	if ((layout->hierarchy || layout->group) && (views || flags->format != FORMAT_TEXT))
		return error_set(err, EUSAGE,
				 "--%s is a layout of the text table, and of no other view",
				 layout->group ? "group" : "hierarchy");
	if (layout->hierarchy && (layout->group || flags->query.children == CHOICE_YES))
		return error_set(err, EUSAGE, "--hierarchy cannot go with --%s; give one",
				 layout->group ? "group" : "children");
	if ((flags->spans.open || flags->why) && !flags->spans.specs.len)
		return error_set(err, EUSAGE, "--%s needs --span", flags->why ? "why" : "open");
	if (flags->why && (views || flags->format == FORMAT_TRACE))
		return error_set(err, EUSAGE,
				 "--why goes with no other view, and with any --format but trace");
	if (flags->query.value && !flags->spans.specs.len &&
	    (flags->summary || flags->tasks || flags->raw))
		return error_set(err, EUSAGE,
				 "--value has no use with --tasks, -D, --stats or --header-only");
	if (flags->query.worst && (views || flags->format > FORMAT_CSV))
		return error_set(err, EUSAGE, "--worst goes with the table, as text, json or csv");
	return 0;
}

static int check_formats(const struct flags *flags, struct error *err)
{
	if ((flags->format == FORMAT_TRACE || flags->raw) && flags->profile.inputs.len > 1)
		return error_set(err, EUSAGE, "%s writes one recording: drop the second -i",
				 flags->raw ? "-D" : "--format trace");
	if (flags->format == FORMAT_TRACE && (flags->query.parent || flags->query.hide_unresolved))
		return error_set(err, EUSAGE, "--format trace takes every filter but -p and -U");
	if (flags->raw && (flags->spans.specs.len || filter_options_given(&flags->query.filter)))
		return error_set(err, EUSAGE,
				 "-D shows every record: filter with profring-read -i");
	if (flags->format == FORMAT_PPROF && output_is_terminal(flags))
		return error_set(err, EUSAGE, "--format pprof is binary: name a file with -o");
	return 0;
}

#define WORST_UNDER_WHY 3

/* Fills in what one flag implies for others. */
static void complete_flags(struct flags *flags)
{
	struct view_options *view = &flags->view;
	struct query *query = &flags->query;
	const char *fields = view->table.fields;

	if (flags->output && !strcmp(flags->output, "-"))
		flags->output = NULL;
	view->header |= view->show_info;
	view->table.percent_limit = flags->annotation.percent_limit = query->percent_limit;
	if (fields) {
		flags->sort = output_fields_sort(fields, query->sort);
		query->sort = flags->sort;
	}
	if (flags->spans.specs.len) {
		query->feed = span_feed_new(&flags->spans);
		if (flags->why && !flags->graph_parts)
			view->graph.style = GRAPH_NONE;
		if (flags->why && flags->format <= FORMAT_JSON)
			query->worst = query->worst ?: WORST_UNDER_WHY;
		if (flags->spans.specs.len == 1 && !strcmp(*flags->spans.specs.items, SPAN_CALLS) &&
		    !wants_why_profile(flags))
			query->sort = query->sort ?: "function";
		if (flags->format != FORMAT_TRACE && !wants_why_profile(flags))
			query->value = query->value ?: "duration";
	}
	if (query->value || view->table.hierarchy ||
	    (fields && !output_fields_have_children(fields)))
		query->children = query->children ?: CHOICE_NO;
	if (view->table.hierarchy || view->table.group)
		query->percent_limit = 0;
}

int flags_parse(struct flags *flags, int argc, char **argv, struct error *err)
{
	int ret;

	*flags = (struct flags){ .view.graph.threshold = 0.5, .fail_above = -1, .fail_slower = -1 };
	ret = cli_parse(&cli, flags, argc, argv, err);
	if (ret)
		return ret;
	if (optind < argc)
		return error_set(err, EUSAGE, "unexpected '%s': name a recording with -i",
				 argv[optind]);
	complete_flags(flags);
	if (flags->format == FORMAT_HTML)
		cli_spell_out(&cli, argc, argv, &flags->view.flags);
	return check_views(flags, err) ?: check_formats(flags, err);
}

void flags_free(struct flags *flags)
{
	span_feed_free(flags->query.feed);
	words_free(&flags->spans.specs);
	words_free(&flags->profile.inputs);
	words_free(&flags->baselines);
	words_free(&flags->view.flags);
	vec_free(&flags->view.table.widths);
	free(flags->sort);
}
