// SPDX-License-Identifier: GPL-2.0
/* profring-report: where the samples of a recording fell. */
#include "tools/report.h"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/records/dump.h"
#include "analysis/annotation.h"
#include "tools/cli.h"

#define PIPE_PATIENCE_MS 1000

struct renderer {
	int (*render)(struct view *view, struct error *err);
	unsigned int gather;
};

static const struct renderer profiles[FORMATS] = {
	[FORMAT_TEXT] = { render_text, GATHER_CHAINS },
	[FORMAT_JSON] = { render_json, 0 },
	[FORMAT_CSV] = { render_csv, 0 },
	[FORMAT_FOLDED] = { render_folded, GATHER_STACKS },
	[FORMAT_HTML] = { render_html, GATHER_TIMELINE },
	[FORMAT_PPROF] = { render_pprof, GATHER_STACKS },
};

static const struct renderer diffs[FORMATS] = {
	[FORMAT_TEXT] = { render_diff_text, 0 },
	[FORMAT_JSON] = { render_diff_json, 0 },
	[FORMAT_CSV] = { render_diff_csv, 0 },
	[FORMAT_FOLDED] = { render_folded, GATHER_STACKS },
	[FORMAT_HTML] = { render_html, GATHER_TIMELINE },
};

static const struct renderer annotations[FORMATS] = {
	[FORMAT_TEXT] = { render_annotation_text, GATHER_ADDRESSES },
	[FORMAT_JSON] = { render_annotation_json, GATHER_ADDRESSES },
};

static const struct renderer summaries[FORMATS] = {
	[FORMAT_TEXT] = { render_summary, GATHER_TOTALS_ONLY },
	[FORMAT_JSON] = { render_json, GATHER_TOTALS_ONLY },
};

static const struct renderer *choose_renderer(const struct flags *flags)
{
	if (flags->baseline)
		return &diffs[flags->format];
	if (flags->view.symbol)
		return &annotations[flags->format];
	return flags->summary ? &summaries[flags->format] : &profiles[flags->format];
}

/* Only a table of one recording takes perf's defaults: the other views are of functions. */
static void choose_counting(struct flags *flags, unsigned int gather)
{
	struct report_options *report = &flags->report;

	report->gather = gather;
	if (!flags->baseline && !flags->view.symbol && flags->format <= FORMAT_CSV) {
		if (flags->view.graph.style == GRAPH_NONE)
			report->gather &= ~GATHER_CHAINS;
		return;
	}
	report->children = report->children ?: CHOICE_NO;
	report->branches = report->branches ?: CHOICE_NO;
	flags->diff = (struct diff_options){ !report->sort, report->percent_limit };
	report->sort = report->sort ?: "dso,sym";
	report->percent_limit = 0;
}

/*
 * As in perf, a pipe on standard input goes before perf.data. But scripts often inherit a pipe
 * that nobody writes to, and those must not hang.
 */
static const char *default_input(void)
{
	struct pollfd pipe = { .fd = STDIN_FILENO, .events = POLLIN };
	struct stat in;

	if (fstat(STDIN_FILENO, &in) || !S_ISFIFO(in.st_mode))
		return "perf.data";
	if (!poll(&pipe, 1, access("perf.data", F_OK) ? -1 : PIPE_PATIENCE_MS))
		cli_say("standard input is silent, so reading perf.data; -i - would wait for it");
	return pipe.revents & POLLIN ? "-" : "perf.data";
}

static int choose_inputs(struct flags *flags, struct error *err)
{
	struct words *inputs = &flags->report.inputs;
	int ret = 0;

	if (!inputs->len)
		vec_push(inputs, xstrdup(default_input()));
	if (flags->baseline)
		ret = output_spare(flags, flags->baseline, err);
	for (size_t i = 0; i < inputs->len && !ret; i++)
		ret = output_spare(flags, inputs->items[i], err);
	return ret;
}

/*
 * Text, JSON and the page have the view's notes in them; text on a terminal needs no second copy.
 */
static void warn(const struct flags *flags, const struct view *view)
{
	bool in_text = flags->format == FORMAT_TEXT && !flags->summary;

	if (flags->view.quiet || (in_text && output_is_terminal(flags) && isatty(STDERR_FILENO)))
		return;
	cli_warn(&view->warnings);
	if (!in_text && flags->format != FORMAT_JSON && flags->format != FORMAT_HTML)
		cli_warn(&view->remarks);
}

static int show(const struct flags *flags, struct view *view, struct error *err)
{
	struct output output;
	int ret = output_open(&output, flags, err);

	if (ret)
		return ret;
	view->out = output.file;
	ret = choose_renderer(flags)->render(view, err);
	if (!ret)
		buffer_flush(&view->text, output.file);
	ret = output_close(&output, ret, err);
	if (!ret)
		warn(flags, view);
	return ret;
}

static struct report *build(const struct flags *flags, const struct report_options *options,
			    struct error *err)
{
	struct report *report = report_build(options, err);

	output_end_progress(flags);
	return report;
}

/* Taking a large report apart is a good part of a short run, so only a leak checker gets it. */
static void release(struct report *report)
{
#ifdef __SANITIZE_ADDRESS__
	report_free(report);
#else
	(void)report;
#endif
}

static int show_diff(const struct flags *flags, struct view *view, struct error *err)
{
	struct report_options options = flags->report;
	char *path = (char *)flags->baseline;
	struct report *baseline;
	struct diff diff;
	int ret;

	options.inputs = (struct words){ .items = &path, .len = 1 };
	baseline = build(flags, &options, err);
	if (!baseline)
		return -err->code;
	ret = diff_init(&diff, view, baseline, &flags->diff, err) ?: show(flags, view, err);
	if (!ret && flags->fail_above >= 0)
		ret = diff_check(view, flags->fail_above, err);
	diff_free(&diff);
	release(baseline);
	return ret;
}

static int run_report(struct flags *flags, struct error *err)
{
	struct report *report;
	struct view view;
	int ret;

	choose_counting(flags, choose_renderer(flags)->gather);
	output_adapt(flags);
	report = build(flags, &flags->report, err);
	if (!report)
		return -err->code;
	ret = view_init(&view, report, &flags->view, err);
	if (!ret)
		ret = flags->baseline ? show_diff(flags, &view, err) : show(flags, &view, err);
	view_free(&view);
	release(report);
	return ret;
}

/* A trace is every record in time order, which is a dump rather than a count. */
static int run_trace(const struct flags *flags, struct error *err)
{
	struct dump_options options = { .printer = &trace_printer };
	struct warnings warnings = {};
	struct output output;
	int ret = output_open(&output, flags, err);

	if (ret)
		return ret;
	ret = dump_file(flags->report.inputs.items[0], &flags->report.names, &options, output.file,
			&warnings, err);
	ret = output_close(&output, ret, err);
	if (!flags->view.quiet)
		cli_warn(&warnings);
	warnings_free(&warnings);
	return ret;
}

static int run(struct flags *flags, struct error *err)
{
	const struct renderer *renderer = choose_renderer(flags);

	if (renderer == &profiles[FORMAT_TRACE])
		return choose_inputs(flags, err) ?: run_trace(flags, err);
	if (!renderer->render)
		return error_set(err, EUSAGE, "that view has no --format %s: use text or json",
				 format_names[flags->format]);
	return choose_inputs(flags, err) ?: run_report(flags, err);
}

int main(int argc, char **argv)
{
	struct flags flags;
	struct error err;
	int ret = flags_parse(&flags, argc, argv, &err) ?: run(&flags, &err);

	words_free(&flags.report.inputs);
	return ret < 0 ? cli_fail(&err) : 0;
}
