// SPDX-License-Identifier: GPL-2.0
/* The hottest source lines of the functions that have the most samples of their own. */
#include "base/json.h"
#include "output/page/page.h"

#define MAX_LINES 8

static void put_annotation(struct page *page, const struct annotation *annotation)
{
	struct buffer *out = &page->view->text;
	struct hot_lines lines = {};

	annotation_hot_lines(annotation, &lines);
	if (!lines.len)
		return;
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
	histogram = page_same_event(page, page->view->answer->addresses, histogram);
	json_open(&page->view->text, "lines", '[');
	vec_for_each(annotation, &page->view->answer->annotations)
		if (annotation->histogram == histogram)
			put_annotation(page, annotation);
	buffer_putc(&page->view->text, ']');
}
