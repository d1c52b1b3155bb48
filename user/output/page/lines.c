// SPDX-License-Identifier: GPL-2.0
/* The hottest source lines of the functions that have the most samples of their own. */
#include "base/json.h"
#include "output/page/page.h"

#define LEAST_PERCENT 0.5
#define MAX_LINES 8

/* Adds each node's own time to its real function's entry of @self. */
static void add_self(const struct report *report, const struct histogram *histogram, u64 *self)
{
	vec_for_each(node, &histogram->nodes) {
		const struct node *real = node;

		while (real->parent != NO_INDEX && report->sites.items[real->what].inlined)
			real = &histogram->nodes.items[real->parent];
		if (real->parent != NO_INDEX)
			self[real->what] += node->self.period;
	}
}

static bool has_lines(const struct site *site)
{
	struct source_frame frame;

	return site->symbol && object_source(site->object, site->addr, &frame, 1) && frame.file;
}

/* Adds all symbols of each function that is heavy enough and has line information. */
static void find_hot_symbols(struct page *page, const struct histogram *histogram)
{
	const struct report *report = page->view->report;
	const struct site *sites = report->sites.items;
	u64 *self = xcalloc(report->sites.len + 1, sizeof(u64));

	add_self(report, histogram, self);
	for (size_t first = 0, end = 0; first < report->sites.len; first = end) {
		bool wanted = false;
		u64 sum = 0;

		while (end < report->sites.len && !function_order(&sites[first], &sites[end]))
			sum += self[end++];
		if (percent(sum, histogram->total.period) < LEAST_PERCENT)
			continue;
		for (size_t i = first; i < end; i++)
			wanted = wanted || (self[i] && has_lines(&sites[i]));
		for (size_t i = first; wanted && i < end; i++)
			if (self[i] && sites[i].symbol)
				vec_push(&page->hot_symbols, sites[i].symbol);
	}
	free(self);
}

/* The page has no use for the annotation's errors and warnings: it then shows no lines. */
int page_ask_lines(struct page *page, struct error *err)
{
	const struct annotation_options options = { .percent_limit = LEAST_PERCENT,
						    .any_object = page->view->diff };
	const struct report *report = page->view->report;
	struct query query = report->query;
	struct warnings warnings = {};
	struct error none;

	vec_for_each(each, &page->view->histograms)
		find_hot_symbols(page, *each);
	if (!page->hot_symbols.len)
		return 0;
	query.gather = GATHER_ADDRESSES;
	query.hit_symbols = page->hot_symbols.items;
	query.nr_hit_symbols = page->hot_symbols.len;
	query.children = CHOICE_NO;
	query.worst = 0;
	page->addresses = profile_ask(report->profile, &query, err);
	if (!page->addresses)
		return -err->code;
	annotations_build(&page->annotations, page->addresses, &options, &warnings, &none);
	warnings_free(&warnings);
	return 0;
}

static int hottest_first(const void *left, const void *right)
{
	const struct source_line *a = left, *b = right;
	int order = compare(b->count.period, a->count.period) ?: strcmp(a->key.file, b->key.file);

	return order ?: compare(a->key.number, b->key.number);
}

static void put_annotation(struct page *page, const struct annotation *annotation)
{
	struct buffer *out = &page->view->text;
	VEC(struct source_line) lines = {};

	table_for_each(line, &annotation->lines)
		if (line->count.samples)
			vec_push(&lines, *line);
	if (!lines.len)
		return;
	vec_sort(&lines, hottest_first);
	lines.len = min(lines.len, MAX_LINES);
	json_open(out, NULL, '{');
	json_number(out, "fn", page_site_function(page, annotation->site));
	json_number(out, "period", annotation->total.period);
	json_open(out, "lines", '[');
	vec_for_each(line, &lines) {
		json_open(out, NULL, '{');
		json_string(out, "file", line->key.file);
		json_number(out, "line", line->key.number);
		json_string(out, "text", line->text);
		json_number(out, "period", line->count.period);
		buffer_putc(out, '}');
	}
	buffer_puts(out, "]}");
	vec_free(&lines);
}

void page_put_lines(struct page *page, const struct histogram *histogram)
{
	histogram = page_same_event(page, page->addresses, histogram);
	json_open(&page->view->text, "lines", '[');
	vec_for_each(annotation, &page->annotations)
		if (annotation->histogram == histogram)
			put_annotation(page, annotation);
	buffer_putc(&page->view->text, ']');
}
