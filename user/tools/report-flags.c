// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>
#include <strings.h>

#include "tools/cli.h"
#include "tools/report.h"

#define MAX_JOBS 1024

enum {
	OPT_CHILDREN = 256,
	OPT_NO_CHILDREN,
	OPT_NO_BRANCHES,
	OPT_MEM_MODE,
	OPT_INLINE,
	OPT_NO_INLINE,
	OPT_DEMANGLE,
	OPT_NO_DEMANGLE,
	OPT_MAX_STACK,
	OPT_SYMFS,
	OPT_KALLSYMS,
	OPT_PID,
	OPT_TID,
	OPT_TIME,
	OPT_PERCENT_LIMIT,
	OPT_DIFF,
	OPT_FAIL_ABOVE,
	OPT_ANNOTATE,
	OPT_FORMAT,
	OPT_PERIOD,
	OPT_HEADER,
	OPT_HEADER_ONLY,
	OPT_STATS,
	OPT_STDIO,
	OPT_COLOUR,
	OPT_NO_PAGER,
	OPT_VERSION,
};

static const char short_options[] = ":i:j:fs:be:C:c:d:S:p:xUM:o:g::Gnqh";

static const struct option long_options[] = {
	{ "input", required_argument, NULL, 'i' },
	{ "symfs", required_argument, NULL, OPT_SYMFS },
	{ "kallsyms", required_argument, NULL, OPT_KALLSYMS },
	{ "jobs", required_argument, NULL, 'j' },
	{ "force", no_argument, NULL, 'f' },
	{ "sort", required_argument, NULL, 's' },
	{ "children", no_argument, NULL, OPT_CHILDREN },
	{ "no-children", no_argument, NULL, OPT_NO_CHILDREN },
	{ "branch-stack", no_argument, NULL, 'b' },
	{ "no-branch-stack", no_argument, NULL, OPT_NO_BRANCHES },
	{ "mem-mode", no_argument, NULL, OPT_MEM_MODE },
	{ "inline", no_argument, NULL, OPT_INLINE },
	{ "no-inline", no_argument, NULL, OPT_NO_INLINE },
	{ "demangle", no_argument, NULL, OPT_DEMANGLE },
	{ "no-demangle", no_argument, NULL, OPT_NO_DEMANGLE },
	{ "max-stack", required_argument, NULL, OPT_MAX_STACK },
	{ "event", required_argument, NULL, 'e' },
	{ "cpu", required_argument, NULL, 'C' },
	{ "comms", required_argument, NULL, 'c' },
	{ "dsos", required_argument, NULL, 'd' },
	{ "symbols", required_argument, NULL, 'S' },
	{ "pid", required_argument, NULL, OPT_PID },
	{ "tid", required_argument, NULL, OPT_TID },
	{ "time", required_argument, NULL, OPT_TIME },
	{ "parent", required_argument, NULL, 'p' },
	{ "exclude-other", no_argument, NULL, 'x' },
	{ "hide-unresolved", no_argument, NULL, 'U' },
	{ "percent-limit", required_argument, NULL, OPT_PERCENT_LIMIT },
	{ "diff", required_argument, NULL, OPT_DIFF },
	{ "fail-above", required_argument, NULL, OPT_FAIL_ABOVE },
	{ "annotate", required_argument, NULL, OPT_ANNOTATE },
	{ "disassembler-style", required_argument, NULL, 'M' },
	{ "format", required_argument, NULL, OPT_FORMAT },
	{ "output", required_argument, NULL, 'o' },
	{ "call-graph", optional_argument, NULL, 'g' },
	{ "inverted", no_argument, NULL, 'G' },
	{ "show-nr-samples", no_argument, NULL, 'n' },
	{ "show-total-period", no_argument, NULL, OPT_PERIOD },
	{ "header", no_argument, NULL, OPT_HEADER },
	{ "header-only", no_argument, NULL, OPT_HEADER_ONLY },
	{ "stats", no_argument, NULL, OPT_STATS },
	{ "stdio", no_argument, NULL, OPT_STDIO },
	{ "stdio-color", optional_argument, NULL, OPT_COLOUR },
	{ "no-pager", no_argument, NULL, OPT_NO_PAGER },
	{ "quiet", no_argument, NULL, 'q' },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, OPT_VERSION },
	{},
};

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

static int parse_format(const char *text, enum format *format, struct error *err)
{
	int found = find_word(text, format_names);

	if (found < 0)
		return error_set(
			err, EUSAGE,
			"--format: '%s' is not text, json, csv, folded, html, pprof or trace",
			text);
	*format = found;
	return 0;
}

static int parse_colour(const char *text, enum choice *colour, struct error *err)
{
	static const char *const names[] = { "auto", "always", "never", NULL };
	int found = find_word(text ?: "always", names);

	if (found < 0)
		return error_set(err, EUSAGE, "--stdio-color: '%s' is not always, never or auto",
				 text);
	*colour = found;
	return 0;
}

static int parse_syntax(const char *text, bool *intel, struct error *err)
{
	*intel = !strcasecmp(text, "intel");
	if (!*intel && strcasecmp(text, "att") != 0)
		return error_set(err, EUSAGE, "-M: '%s' is not att or intel", text);
	return 0;
}

static int parse_u32(const char *what, const char *text, u32 least, u32 most, u32 *value,
		     struct error *err)
{
	u64 wide = 0;
	int ret = parse_u64(what, text, least, most, &wide, err);

	*value = wide;
	return ret;
}

/*
 * As in perf, words come in any order; the first number is the threshold, and the next the limit.
 */
static int parse_graph_word(struct graph_options *graph, const char *word, int *numbers,
			    struct error *err)
{
	static const char *const styles[] = { "graph", "fractal", "flat", "folded", "none", NULL };
	static const char *const orders[] = { "", "caller", "callee", NULL };
	static const char *const values[] = { "percent", "period", "count", NULL };

	if (find_word(word, styles) >= 0)
		graph->style = find_word(word, styles);
	else if (find_word(word, orders) >= 0)
		graph->order = find_word(word, orders);
	else if (find_word(word, values) >= 0)
		graph->value = find_word(word, values);
	else if (strchr("0123456789.", *word) && !(*numbers)++)
		return parse_double("-g", word, 0, 100, &graph->threshold, err);
	else if (strchr("0123456789", *word))
		return parse_u32("-g", word, 0, U32_MAX, &graph->limit, err);
	else if (strcasecmp(word, "function") != 0)
		return error_set(
			err, EUSAGE,
			"-g: '%s' is not graph, fractal, flat, folded, none, caller, callee, function, percent, period, count or a number",
			word);
	return 0;
}

static int parse_graph(struct graph_options *graph, const char *text, struct error *err)
{
	struct words words = {};
	int numbers = 0, ret = 0;

	words_split(&words, text ?: "graph,caller");
	for (size_t i = 0; i < words.len && !ret; i++)
		ret = parse_graph_word(graph, words.items[i], &numbers, err);
	words_free(&words);
	return ret;
}

static const char **text_flag(struct flags *flags, int option)
{
	struct report_options *report = &flags->report;
	const struct {
		int option;
		const char **text;
	} places[] = {
		{ 's', &report->sort },
		{ 'C', &report->cpus },
		{ 'c', &report->comms },
		{ 'd', &report->dsos },
		{ 'S', &report->symbols },
		{ 'p', &report->parent },
		{ OPT_PID, &report->pids },
		{ OPT_TID, &report->tids },
		{ OPT_TIME, &report->time },
		{ OPT_SYMFS, &report->names.symfs },
		{ OPT_KALLSYMS, &report->names.kallsyms },
		{ 'e', &flags->view.event },
		{ OPT_ANNOTATE, &flags->view.symbol },
		{ OPT_DIFF, &flags->baseline },
		{ 'o', &flags->output },
	};

	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		if (places[i].option == option)
			return places[i].text;
	return NULL;
}

static bool *switch_flag(struct flags *flags, int option)
{
	const struct {
		int option;
		bool *on;
	} places[] = {
		{ OPT_MEM_MODE, &flags->report.mem_mode },
		{ 'x', &flags->report.exclude_other },
		{ 'U', &flags->report.hide_unresolved },
		{ 'n', &flags->view.show_samples },
		{ OPT_PERIOD, &flags->view.show_period },
		{ OPT_HEADER, &flags->view.header },
		{ 'q', &flags->view.quiet },
		{ OPT_NO_PAGER, &flags->no_pager },
	};

	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		if (places[i].option == option)
			return places[i].on;
	return NULL;
}

static int take_flag(struct flags *flags, int option, const char *text, struct error *err)
{
	struct report_options *report = &flags->report;

	switch (option) {
	case 'i':
		vec_push(&report->inputs, xstrdup(text));
		break;
	case OPT_CHILDREN:
	case OPT_NO_CHILDREN:
		report->children = option == OPT_CHILDREN ? CHOICE_YES : CHOICE_NO;
		break;
	case 'b':
	case OPT_NO_BRANCHES:
		report->branches = option == 'b' ? CHOICE_YES : CHOICE_NO;
		break;
	case OPT_INLINE:
	case OPT_NO_INLINE:
		report->inlines = option == OPT_INLINE ? CHOICE_YES : CHOICE_NO;
		break;
	case OPT_DEMANGLE:
	case OPT_NO_DEMANGLE:
		report->names.no_demangle = option == OPT_NO_DEMANGLE;
		break;
	case OPT_HEADER_ONLY:
	case OPT_STATS:
		flags->summary = true;
		*(option == OPT_STATS ? &flags->view.stats : &flags->view.header) = true;
		break;
	case 'G':
		flags->view.graph.order = ORDER_CALLER;
		break;
	case 'g':
		return parse_graph(&flags->view.graph, text, err);
	case 'j':
		return parse_u32("-j", text, 1, MAX_JOBS, &report->jobs, err);
	case OPT_MAX_STACK:
		return parse_u32("--max-stack", text, 1, U32_MAX, &report->max_stack, err);
	case OPT_PERCENT_LIMIT:
		return parse_double("--percent-limit", text, 0, 100, &report->percent_limit, err);
	case OPT_FAIL_ABOVE:
		return parse_double("--fail-above", text, 0, 100, &flags->fail_above, err);
	case 'M':
		return parse_syntax(text, &flags->view.intel_syntax, err);
	case OPT_FORMAT:
		return parse_format(text, &flags->format, err);
	case OPT_COLOUR:
		return parse_colour(text, &flags->colour, err);
	case 'h':
		fputs(usage, stdout);
		return 1;
	case OPT_VERSION:
		cli_version();
		return 1;
	default:
		if (text_flag(flags, option))
			*text_flag(flags, option) = text;
		else if (switch_flag(flags, option))
			*switch_flag(flags, option) = true;
	}
	return 0;
}

static int check_flags(const struct flags *flags, struct error *err)
{
	const struct report_options *report = &flags->report;
	bool filtered = flags->view.event || report->cpus || report->comms || report->dsos ||
			report->symbols || report->pids || report->tids || report->time ||
			report->parent || report->hide_unresolved;

	if (flags->fail_above >= 0 && !flags->baseline)
		return error_set(err, EUSAGE, "--fail-above needs --diff OLD");
	if (!!flags->baseline + !!flags->view.symbol + flags->summary > 1)
		return error_set(
			err, EUSAGE,
			"give only one of --diff, --annotate, and --stats or --header-only");
	if (flags->format == FORMAT_TRACE && (filtered || report->inputs.len > 1))
		return error_set(
			err, EUSAGE,
			"--format trace writes one whole recording: drop the filters and any second -i");
	if (flags->format == FORMAT_PPROF && output_is_terminal(flags))
		return error_set(err, EUSAGE, "--format pprof is binary: name a file with -o");
	return 0;
}

int flags_parse(struct flags *flags, int argc, char **argv, struct error *err)
{
	int option, ret;

	*flags = (struct flags){ .view.graph.threshold = 0.5, .fail_above = -1 };
	while ((option = getopt_long(argc, argv, short_options, long_options, NULL)) != -1) {
		const char *text = optarg;

		if (option == '?' || option == ':')
			return cli_bad_flag(option, argv, err);
		/* perf takes the next word as an optional value, unless that is a flag. */
		if ((option == 'g' || option == OPT_COLOUR) && !text && optind < argc &&
		    *argv[optind] != '-')
			text = argv[optind++];
		ret = take_flag(flags, option, text, err);
		if (ret)
			return ret;
	}
	if (optind < argc)
		return error_set(err, EUSAGE, "unexpected '%s': name a recording with -i",
				 argv[optind]);
	if (flags->output && !strcmp(flags->output, "-"))
		flags->output = NULL;
	return check_flags(flags, err);
}
