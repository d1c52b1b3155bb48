// SPDX-License-Identifier: GPL-2.0
/* Draws the call graphs under the text table's rows, on several threads. */
#include "output/text/graph.h"

#include "analysis/derive/paths.h"
#include "base/parallel.h"
#include "output/text/terminal.h"

#define MARGIN 12
#define INDENT "          "

/* Graphs are drawn ahead by all threads, up to these sizes. The rest are drawn as they go out. */
#define AHEAD_EACH (1 << 20)
#define AHEAD_IN_ALL (16 << 20)
/* The graphs of a smaller tree are drawn before another thread could start. */
#define NODES_PER_THREAD 1024

struct graphs {
	struct view *view;
	const struct histogram *histogram;
	struct paths *paths;
	/* For each of the first @nr_ahead rows. Its items are NULL unless it has been drawn. */
	struct buffer *ahead;
	size_t nr_ahead, next_ahead, bytes_ahead;
};

/* A whole path, for the flat and folded styles. */
struct call_path {
	struct count count;
	char *text;
	size_t order;
};

struct graph {
	struct view *view;
	const struct graph_options *options;
	struct paths *paths;
	/* The event's period. */
	u64 total;
	/* What begins each line of a tree; or the path so far. */
	struct buffer prefix, frame;
	VEC(struct call_path) chains;
	/* It was being drawn ahead, into a view with no file, and text has been dropped. */
	bool too_long;
};

static void drain(struct graph *graph)
{
	if (graph->view->out) {
		view_drain(graph->view);
	} else if (graph->view->text.len > AHEAD_EACH) {
		graph->view->text.len = 0;
		graph->too_long = true;
	}
}

static void put_value(struct graph *graph, struct count count, u64 whole)
{
	if (graph->options->value == VALUE_PERCENT)
		put_percent(graph->view, percent(count.period, whole), 0);
	else
		buffer_decimal(&graph->view->text,
			       graph->options->value == VALUE_COUNT ? count.samples : count.period);
}

/* Returns the columns used. A tree too deep for the terminal loses its left side, not its names. */
static size_t put_prefix(struct graph *graph)
{
	size_t len = graph->prefix.len, width = graph->view->options->width;
	size_t hidden = width && len > width * 2 / 3 ? len - width * 2 / 3 : 0;

	if (hidden)
		buffer_puts(&graph->view->text, "…");
	buffer_add(&graph->view->text, graph->prefix.items + hidden, len - hidden);
	return len - hidden + !!hidden;
}

/* As in perf, -g address or srcline adds the line, or without one the offset. */
static const char *frame_text(struct graph *graph, const struct site *site)
{
	if (graph->options->key == GRAPH_BY_FUNCTION || !site->symbol)
		return site->sym;
	graph->frame.len = 0;
	buffer_puts(&graph->frame, site->sym);
	if (site->file)
		buffer_printf(&graph->frame, " %s:%u", basename(site->file), site->line);
	else if (graph->options->key == GRAPH_BY_ADDRESS)
		buffer_printf(&graph->frame, " +%#llx", site->addr - site->symbol->start);
	return buffer_text(&graph->frame);
}

static void end_line(struct graph *graph, const struct site *site, size_t used)
{
	put_name(&graph->view->text, frame_text(graph, site), columns_left(graph->view, used));
	buffer_putc(&graph->view->text, '\n');
	drain(graph);
}

static void put_connector(struct graph *graph)
{
	put_prefix(graph);
	buffer_puts(&graph->view->text, "|\n");
}

static struct count forks_sum(const struct forks *forks, size_t count)
{
	struct count sum = {};

	for (size_t i = 0; i < count; i++)
		count_add(&sum, forks->items[i].count);
	return sum;
}

/* How many of @forks reach the threshold and the limit. */
static size_t forks_shown(const struct graph *graph, const struct forks *forks, u64 whole)
{
	size_t shown = 0, most = min(forks->len, graph->options->limit ?: SIZE_MAX);

	while (shown < most &&
	       percent(forks->items[shown].count.period, whole) >= graph->options->threshold)
		shown++;
	return shown;
}

/* Puts the frames that all of @fork's paths go on to, and gives the @next, where they part. */
static void put_run(struct graph *graph, const struct fork *fork, struct forks *next)
{
	paths_follow(graph->paths, fork, next);
	while (next->len == 1 && next->items->count.samples == fork->count.samples) {
		struct forks after = {};

		end_line(graph, next->items->site, put_prefix(graph));
		paths_follow(graph->paths, next->items, &after);
		forks_free(next);
		*next = after;
	}
}

static void put_branch(struct graph *graph, const struct fork *fork, u64 whole, bool last)
{
	struct buffer *out = &graph->view->text;
	size_t used = put_prefix(graph);

	buffer_puts(out, last ? " --" : "|--");
	put_value(graph, fork->count, whole);
	buffer_puts(out, "--");
	/* The longest that a percentage or a 64-bit count can be. */
	used += strlen("|----") + (graph->options->value == VALUE_PERCENT ? 7 : 20);
	end_line(graph, fork->site, used);
}

/* Past a quarter of a terminal, levels close up, and an only branch's go straight below it. */
static size_t indent(const struct graph *graph, size_t depth, bool only)
{
	size_t width = graph->view->options->width;

	if (!width || depth < width / 4)
		return 1 + strlen(INDENT);
	return only ? 0 : 3;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than a chain, which fits in one record. */
static void put_tree(struct graph *graph, const struct forks *forks, u64 whole)
{
	static const struct site others = { .sym = "[...]" };
	bool fractal = graph->options->style == GRAPH_FRACTAL;
	size_t shown = forks_shown(graph, forks, whole), depth = graph->prefix.len;
	bool rest = fractal && shown && shown < forks->len;

	for (size_t i = 0; i < shown && !graph->too_long; i++) {
		bool last = i == shown - 1 && !rest;
		struct forks next = {};

		put_connector(graph);
		put_branch(graph, &forks->items[i], whole, last);
		buffer_puts(&graph->prefix, last ? " " INDENT : "|" INDENT);
		put_run(graph, &forks->items[i], &next);
		graph->prefix.len = depth + indent(graph, depth, shown == 1 && !rest);
		put_tree(graph, &next, fractal ? forks_sum(&next, next.len).period : whole);
		forks_free(&next);
		graph->prefix.len = depth;
	}
	if (rest) {
		struct forks small = { forks->items + shown, forks->len - shown, 0 };
		struct fork fork = { .site = &others, .count = forks_sum(&small, small.len) };

		put_branch(graph, &fork, whole, true);
	}
}

static void put_trees(struct graph *graph, const struct forks *forks)
{
	bool fractal = graph->options->style == GRAPH_FRACTAL;
	u64 whole = fractal ? forks_sum(forks, forks->len).period : graph->total;
	struct forks next = {};

	if (!forks_shown(graph, forks, whole))
		return;
	put_repeated(&graph->prefix, ' ', MARGIN);
	if (forks->len == 1) {
		/* A lone first frame needs no figure: it is the row's. */
		put_connector(graph);
		buffer_puts(&graph->prefix, "---");
		end_line(graph, forks->items->site, put_prefix(graph));
		memset(graph->prefix.items, ' ', graph->prefix.len);
		put_run(graph, forks->items, &next);
		forks = &next;
	}
	put_tree(graph, forks, whole);
	forks_free(&next);
	buffer_putc(&graph->view->text, '\n');
}

static void extend_path(struct graph *graph, const struct site *site)
{
	struct buffer *path = &graph->prefix;

	if (graph->options->style == GRAPH_FOLDED) {
		if (path->len)
			buffer_putc(path, ';');
		put_folded_name(path, frame_text(graph, site));
	} else {
		put_repeated(path, ' ', MARGIN + 4);
		put_name(path, frame_text(graph, site), columns_left(graph->view, MARGIN + 4));
		buffer_putc(path, '\n');
	}
}

/* NOLINTNEXTLINE(misc-no-recursion): as put_tree(). */
static void find_chains(struct graph *graph, const struct forks *forks)
{
	size_t depth = graph->prefix.len;

	vec_for_each(fork, forks) {
		struct forks next = {};
		struct count ended;

		if (percent(fork->count.period, graph->total) < graph->options->threshold)
			break;
		extend_path(graph, fork->site);
		paths_follow(graph->paths, fork, &next);
		ended = count_minus(fork->count, forks_sum(&next, next.len));
		if (!count_is_zero(ended) &&
		    percent(ended.period, graph->total) >= graph->options->threshold)
			vec_push(&graph->chains,
				 (struct call_path){ ended, xstrdup(buffer_text(&graph->prefix)),
						     graph->chains.len });
		find_chains(graph, &next);
		forks_free(&next);
		graph->prefix.len = depth;
	}
}

static int heaviest_first(const void *left, const void *right)
{
	const struct call_path *a = left, *b = right;

	return compare(b->count.period, a->count.period) ?: compare(a->order, b->order);
}

static void put_chains(struct graph *graph, const struct forks *forks)
{
	bool flat = graph->options->style == GRAPH_FLAT;
	struct buffer *out = &graph->view->text;
	size_t left = graph->options->limit ?: SIZE_MAX;

	find_chains(graph, forks);
	vec_sort(&graph->chains, heaviest_first);
	vec_for_each(chain, &graph->chains) {
		if (left) {
			left--;
			put_repeated(out, ' ', flat ? MARGIN - 1 : 0);
			put_value(graph, chain->count, graph->total);
			buffer_putc(out, flat ? '\n' : ' ');
			buffer_puts(out, chain->text);
			buffer_putc(out, '\n');
			drain(graph);
		}
		free(chain->text);
	}
	vec_free(&graph->chains);
}

static bool has_graph(const struct graphs *graphs, size_t row)
{
	const struct graph_options *options = &graphs->view->options->graph;
	const struct histogram *histogram = graphs->histogram;

	return options->style == GRAPH_FRACTAL ||
	       percent(histogram->rows.items[row].children.period, histogram->total.period) >=
		       options->threshold;
}

/* Returns whether all of it is in @view. */
static bool draw(const struct graphs *graphs, struct view *view, struct paths *paths, u32 row)
{
	const struct graph_options *options = &view->options->graph;
	struct graph graph = { .view = view,
			       .options = options,
			       .paths = paths,
			       .total = graphs->histogram->total.period };
	struct forks forks = {};

	paths_start(paths, row, &forks);
	if (options->style == GRAPH_FLAT || options->style == GRAPH_FOLDED)
		put_chains(&graph, &forks);
	else
		put_trees(&graph, &forks);
	forks_free(&forks);
	vec_free(&graph.prefix);
	vec_free(&graph.frame);
	return !graph.too_long;
}

static void draw_ahead(void *context, size_t thread __maybe_unused)
{
	struct graphs *graphs = context;
	struct view own = { .options = graphs->view->options, .report = graphs->view->report };
	struct paths *paths = paths_share(graphs->paths);
	size_t row;

	while (__atomic_load_n(&graphs->bytes_ahead, __ATOMIC_RELAXED) < AHEAD_IN_ALL &&
	       (row = __atomic_fetch_add(&graphs->next_ahead, 1, __ATOMIC_RELAXED)) <
		       graphs->nr_ahead) {
		struct buffer *text = &graphs->ahead[row];

		own.text.len = 0;
		if (draw(graphs, &own, paths, row))
			*text = (struct buffer){ xmemdup(own.text.items, own.text.len),
						 own.text.len, own.text.len };
		__atomic_fetch_add(&graphs->bytes_ahead, text->len, __ATOMIC_RELAXED);
	}
	vec_free(&own.text);
	paths_free(paths);
}

struct graphs *graphs_new(struct view *view, const struct histogram *histogram)
{
	const struct graph_options *options = &view->options->graph;
	const struct report *report = view->report;
	bool downward = graph_is_downward(options, report);
	double least = options->style == GRAPH_FRACTAL ? 0 : options->threshold;
	struct graphs *graphs;
	size_t threads;

	if (options->style == GRAPH_NONE || !report->has_chains || report->mode == MODE_BRANCH ||
	    !histogram->nodes.len)
		return NULL;
	graphs = xcalloc(1, sizeof(*graphs));
	*graphs = (struct graphs){ view, histogram,
				   .paths = paths_new(report, histogram, downward, least) };
	threads = min(report->jobs, histogram->nodes.len / NODES_PER_THREAD);
	while (threads > 1 && graphs->nr_ahead < histogram->rows.len &&
	       has_graph(graphs, graphs->nr_ahead))
		graphs->nr_ahead++;
	graphs->ahead = xcalloc(graphs->nr_ahead, sizeof(*graphs->ahead));
	if (graphs->nr_ahead)
		parallel_for(threads, threads, draw_ahead, graphs);
	return graphs;
}

void graphs_free(struct graphs *graphs)
{
	if (!graphs)
		return;
	for (size_t i = 0; i < graphs->nr_ahead; i++)
		free(graphs->ahead[i].items);
	free(graphs->ahead);
	paths_free(graphs->paths);
	free(graphs);
}

void graphs_put(struct graphs *graphs, u32 row)
{
	if (row < graphs->nr_ahead && graphs->ahead[row].items)
		buffer_add(&graphs->view->text, graphs->ahead[row].items, graphs->ahead[row].len);
	else if (has_graph(graphs, row))
		draw(graphs, graphs->view, graphs->paths, row);
}
