// SPDX-License-Identifier: GPL-2.0
/* One page that holds the report and the code to explore it. page/profile.js reads the data. */
#include "analysis/diff.h"
#include "output/report/json.h"

/* Defines @name as the files' text. stage.mk tells make of them. */
#define INCLUDE(file) ".incbin \"user/output/page/" file "\"\n"
#define EMBED(name, files)                                                 \
	__asm__(".pushsection .rodata." #name ",\"a\"\n" #name ":\n" files \
		".byte 0\n.popsection");                                   \
	extern const char(name)[] __attribute__((visibility("hidden")))

EMBED(page_markup, INCLUDE("page.html"));
EMBED(page_style, INCLUDE("page.css"));
EMBED(page_script, INCLUDE("common.js") INCLUDE("profile.js") INCLUDE("flame.js")
			   INCLUDE("functions.js") INCLUDE("timeline.js") INCLUDE("main.js"));

/* The page goes by names, so sites that read the same are one function. */
struct function {
	struct {
		const char *name, *dso;
	} key;
	const char *dso, *kind;
};

struct page {
	struct view *view;
	struct strings names;
	TABLE(struct function) functions;
};

static u32 add_function(struct page *page, const char *name, const char *dso, const char *kind)
{
	/* As in a diff's table, a function is the same in a rebuilt program of another name. */
	typeof(page->functions.items->key) key = { name, page->view->diff && *dso ?
								 NULL :
								 strings_add(&page->names, dso) };
	struct function *function = table_add(&page->functions, &key);

	if (!function->kind) {
		function->dso = dso;
		function->kind = kind;
	}
	return table_index(&page->functions, function);
}

static const char *site_kind(const struct site *site)
{
	if (site->kernel)
		return "kernel";
	if (!site->symbol)
		return "unnamed";
	return site->object && site->object->desc.kind == OBJECT_JIT ? "jit" : "user";
}

static u32 comm_function(struct page *page, const struct task *task)
{
	return add_function(page, strings_add(&page->names, task->comm), "", "thread");
}

/* Five bits to a character, lowest first, with a sixth for "more"; from '?' up, so never '<'. */
static void put_number(struct buffer *out, u64 value)
{
	vec_reserve(out, 13);
	for (; value >= 32; value >>= 5)
		out->items[out->len++] = (char)('?' + 32 + value % 32);
	out->items[out->len++] = (char)('?' + value);
}

/* The period of every sample, if they all have the same; else 0. */
static u64 even_period(const struct histogram *histogram)
{
	u64 period = histogram->total.period / max(histogram->total.samples, 1);

	vec_for_each(slice, &histogram->slices)
		if (slice->count.period != period * slice->count.samples)
			return 0;
	return period;
}

/*
 * A tree is its numbers of nodes and of slices, and its even period. Each node is then how far
 * back its parent lies (0 for a root), its function or task, and its number of slices. Each of
 * those is its slot, its samples and, with no even period, its period.
 */
static void put_tree(struct page *page, const struct histogram *histogram, const u32 *function_of)
{
	const struct slice *slices = histogram->slices.items;
	struct buffer *out = &page->view->text;
	u64 even = even_period(histogram);

	put_number(out, histogram->nodes.len);
	put_number(out, histogram->slices.len);
	put_number(out, even);
	for (size_t i = 0, first = 0, end = 0; i < histogram->nodes.len; i++) {
		const struct node *node = &histogram->nodes.items[i];
		bool root = node->parent == NO_INDEX;

		while (end < histogram->slices.len && slices[end].node == i)
			end++;
		put_number(out, root ? 0 : i - node->parent);
		put_number(out, root ? node->what : function_of[node->what]);
		put_number(out, end - first);
		for (; first < end; first++) {
			put_number(out, slices[first].slot);
			put_number(out, slices[first].count.samples);
			if (!even)
				put_number(out, slices[first].count.period);
		}
		view_drain(page->view);
	}
}

/* Each event's tree, and in a diff then each one's old tree. */
static void put_trees(struct page *page, const struct report *report, bool old)
{
	u32 *function_of = xcalloc(report->sites.len + 1, sizeof(u32));

	for (size_t i = 0; i < report->sites.len; i++) {
		const struct site *site = &report->sites.items[i];

		function_of[i] = add_function(page, lasting_name(site, &page->names),
					      lasting_dso(site->dso), site_kind(site));
	}
	vec_for_each(each, &page->view->histograms)
		put_tree(page, old ? diff_find(page->view->diff, *each)->old : *each, function_of);
	free(function_of);
}

static void put_events(struct view *view)
{
	struct buffer *out = &view->text;

	json_open(out, "events", '[');
	vec_for_each(each, &view->histograms) {
		json_begin_event(out, *each);
		json_bool(out, "counts_time", event_counts_time((*each)->event));
		if (view->diff)
			json_real(out, "noise_limit", diff_find(view->diff, *each)->noise_limit);
		buffer_putc(out, '}');
	}
	buffer_putc(out, ']');
}

static void put_tasks(struct page *page)
{
	struct buffer *out = &page->view->text;

	json_open(out, "tasks", '[');
	vec_for_each(task, &page->view->report->tasks) {
		json_open(out, NULL, '[');
		json_number(out, NULL, comm_function(page, task));
		json_number(out, NULL, task->tid);
		json_string(out, NULL, task->host);
		buffer_putc(out, ']');
	}
	buffer_putc(out, ']');
}

static void put_facts(struct page *page)
{
	struct view *view = page->view;
	struct buffer *out = &view->text;

	json_begin_report(view);
	json_strings(out, "remarks", &view->remarks);
	json_bool(out, "diff", view->diff);
	json_number(out, "slots", TIMELINE_SLOTS);
	json_number(out, "first_time", view->report->first_time);
	json_number(out, "duration", view->report->last_time - view->report->first_time);
	put_events(view);
	put_tasks(page);
	json_open(out, "functions", '[');
	table_for_each(function, &page->functions) {
		json_open(out, NULL, '[');
		json_string(out, NULL, function->key.name);
		json_string(out, NULL, function->dso);
		json_string(out, NULL, function->kind);
		buffer_putc(out, ']');
		view_drain(view);
	}
	buffer_puts(out, "]}");
}

int render_html(struct view *view, struct error *err)
{
	const char *head_end = strstr(page_markup, "</head>");
	const char *body_end = strstr(page_markup, "</body>");
	struct page page = { .view = view };
	struct buffer *out = &view->text;

	(void)err;
	buffer_add(out, page_markup, head_end - page_markup);
	buffer_printf(out, "<style>\n%s</style>\n", page_style);
	buffer_add(out, head_end, body_end - head_end);
	buffer_puts(out, "<script id=\"trees\" type=\"text/plain\">");
	put_trees(&page, view->report, false);
	if (view->diff)
		put_trees(&page, view->diff->baseline, true);
	buffer_puts(out, "</script>\n<script id=\"facts\" type=\"application/json\">");
	put_facts(&page);
	buffer_printf(out, "</script>\n<script>\n'use strict';\n%s</script>\n%s", page_script,
		      body_end);
	table_free(&page.functions);
	strings_free(&page.names);
	return 0;
}
