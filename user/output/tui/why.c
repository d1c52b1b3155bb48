// SPDX-License-Identifier: GPL-2.0
/* The pane that says why the slow spans were slow, and goes through the worst of them. */
#include "output/text/why.h"

#include "output/text/terminal.h"
#include "output/text/worst.h"
#include "output/tui/browser.h"

#define USUAL_WORST 5

void browse_why(struct browser *browser)
{
	struct question question = { .query = browser_side_query(browser, "comm"),
				     .wants = WANT_WHY };
	struct text_list text = { .list.border.hints = "/ search  q back" };
	const struct histogram *histogram;
	struct view view;

	if (!view_has_spans(&browser->view))
		return display_say(&browser->display,
				   "This explains spans: start the browser with --span");
	question.query.value = "duration";
	question.query.worst = browser->now.query.worst ?: USUAL_WORST;
	if (!browser_ask_for(&view, browser, &question))
		return;
	histogram = shown_event(&view, browser);
	browser_border(browser, &view, "Why", &text.list.border);
	why_put_event(&view, histogram);
	vec_for_each(warning, &view.answer->warnings)
		put_comment(&view, "Warning: %s", *warning);
	vec_for_each(worst, &histogram->worst)
		worst_put_one(&view, histogram, worst);
	text_list_add_plain(&text, buffer_text(&view.text), screen_width(browser->display.screen));
	while (text_list_choose(&browser->display, &text) != NO_CHOICE)
		continue;
	text_list_free(&text);
	browser_drop(&view);
}
