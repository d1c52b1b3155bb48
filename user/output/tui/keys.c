// SPDX-License-Identifier: GPL-2.0
/* The keys that do the same in the table and in the diff. */
#include "output/tui/browser.h"

#define KERNEL_DSO "[kernel.kallsyms]"

static void zoom_object(struct browser *browser, const char *dso)
{
	struct query query = browser->now.query;
	const char *before = query.filter.zoom.dso;

	query.filter.zoom.dso = before && (!dso || !strcmp(before, dso)) ? NULL : dso;
	if (before || dso)
		browser_go(browser, &query);
	else
		display_say(&browser->display, "This line has no object; sort by dso to get one");
}

static void search(struct browser *browser)
{
	struct query query = browser->now.query;
	struct buffer text = {};

	if (display_prompt(&browser->display, "Functions to keep (empty for all): ", &text)) {
		query.filter.symbol_part =
			text.len ? strings_add(&browser->strings, buffer_text(&text)) : NULL;
		browser_go(browser, &query);
	}
	vec_free(&text);
}

static void next_event(struct browser *browser, bool backward)
{
	size_t count = browser->view.histograms.len;

	browser->now.event = (browser->now.event + (backward ? count - 1 : 1)) % count;
	if (count > 1)
		browser->now.row = 0;
	else
		display_say(&browser->display, "There is only one event");
}

void browser_common_key(struct browser *browser, int key, struct function_name function)
{
	if (key == 'a')
		browse_annotation(browser, function);
	else if (key == 'c')
		browse_neighbours(browser, function);
	else if (key == 'f')
		browse_flame(browser);
	else if (key == 'd')
		zoom_object(browser, browser->now.query.filter.zoom.dso ?: function.dso);
	else if (key == 'k')
		zoom_object(browser, KERNEL_DSO);
	else if (key == '/')
		search(browser);
	else if (key == 's')
		browse_sort_keys(browser);
	else if (key == 'i')
		browse_notes(browser);
	else if (key == '\t' || key == CODE_BACK_TAB)
		next_event(browser, key == CODE_BACK_TAB);
	else if (key_goes_back(key) && !browser_back(browser))
		display_say(&browser->display, "There is no zoom to undo; q leaves");
}
