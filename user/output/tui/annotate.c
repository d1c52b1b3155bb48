// SPDX-License-Identifier: GPL-2.0
/* One function's samples, by instruction or by source line. */
#include "analysis/derive/annotation.h"
#include "output/text/terminal.h"
#include "output/tui/browser.h"

#define SAMPLES_WIDTH 9
#define INLINED_MARK " (inlined)"

/* In the order that `s` takes them. */
enum listing {
	LISTING_MIXED,
	LISTING_SOURCE,
	LISTING_CODE,
	NR_LISTINGS
};

struct hot_line {
	size_t index;
	u64 period;
};

struct annotate_pane {
	struct text_list text;
	const struct annotation *annotation;
	enum listing listing;
	/* Hottest first, and the one that Tab went to last. */
	VEC(struct hot_line) hot;
	size_t visited;
};

static const char help[] =
	"s            instructions with their source, source alone, instructions alone\n"
	"H            go to the hottest line\n"
	"Tab S-Tab    the next hottest, the one before\n"
	"/ n N        find a line, the next, the one before\n";

static void put_count(struct annotate_pane *pane, struct buffer *out, struct count count)
{
	if (!count.samples) {
		put_repeated(out, ' ', 8 + SAMPLES_WIDTH + 2);
		return;
	}
	line_percent(out, count.period, pane->annotation->total.period);
	put_decimal(out, count.samples, SAMPLES_WIDTH);
	buffer_puts(out, "  ");
	vec_push(&pane->hot, { pane->text.lines.len, count.period });
}

/* The indentation is narrowed, or among instructions dropped, to leave room for the text. */
static void add_source(struct annotate_pane *pane, const struct source_line *source, bool counted)
{
	const char *text = source->text ?: "";
	size_t indent = strspn(text, " ");
	struct buffer line = {};

	put_count(pane, &line, counted ? source->count : (struct count){});
	buffer_putc(&line, counted ? STYLE_PLAIN : STYLE_HEADING);
	put_name(&line, basename(source->key.file), 0);
	buffer_printf(&line, ":%-4llu ", source->key.number);
	put_name(&line, text + (counted ? indent * 3 / 4 : indent), 0);
	text_list_add(&pane->text, &line);
	vec_free(&line);
}

static int by_place(const void *left, const void *right)
{
	const struct source_line *a = left, *b = right;

	return strcmp(a->key.file, b->key.file) ?: compare(a->key.number, b->key.number);
}

static void list_source(struct annotate_pane *pane)
{
	VEC(struct source_line) lines = {};

	vec_append(&lines, pane->annotation->lines.items, pane->annotation->lines.len);
	vec_sort(&lines, by_place);
	vec_for_each(source, &lines)
		add_source(pane, source, true);
	vec_free(&lines);
}

static void list_code(struct annotate_pane *pane)
{
	const struct annotation *annotation = pane->annotation;
	struct buffer line = {};
	u32 last = NO_INDEX;

	vec_for_each(instruction, &annotation->instructions) {
		if (pane->listing == LISTING_MIXED && instruction->line != last &&
		    instruction->line != NO_INDEX)
			add_source(pane, &annotation->lines.items[instruction->line], false);
		last = instruction->line;
		put_count(pane, &line, instruction->count);
		buffer_printf(&line, "%c%8llx:%c  ", STYLE_DIM, instruction->address, STYLE_PLAIN);
		put_name(&line, instruction->text ?: "", 0);
		text_list_add(&pane->text, &line);
	}
	vec_free(&line);
}

static int hottest_first(const void *left, const void *right)
{
	const struct hot_line *a = left, *b = right;

	return compare(b->period, a->period) ?: compare(a->index, b->index);
}

static void visit(struct display *display, struct annotate_pane *pane, size_t nth)
{
	if (!pane->hot.len)
		return;
	pane->visited = nth % pane->hot.len;
	list_jump(display, &pane->text.list, pane->hot.items[pane->visited].index);
}

static void fill(struct display *display, struct annotate_pane *pane,
		 const struct warnings *warnings)
{
	const struct annotation *annotation = pane->annotation;
	struct border *border = &pane->text.list.border;

	text_list_free(&pane->text);
	pane->text = (struct text_list){};
	pane->hot.len = 0;
	if (pane->listing == LISTING_SOURCE)
		list_source(pane);
	else
		list_code(pane);
	put_name(&border->title, annotation->name, screen_width(display->screen) / 2);
	buffer_puts(&border->title, " in ");
	put_name(&border->title, annotation->site->dso, 0);
	buffer_printf(&border->title, ", %llu samples, %.2f%% of ", annotation->total.samples,
		      percent(annotation->total.period, annotation->histogram->total.period));
	put_name(&border->title, annotation->histogram->event->name, 0);
	if (warnings->len)
		put_name(&border->warning, warnings->items[0], 0);
	buffer_printf(&border->heading, " Percent%*s  %s", SAMPLES_WIDTH, "Samples",
		      pane->listing == LISTING_SOURCE ? "Source line" : "Instruction");
	border->hints = "s source or code  H hottest  Tab next hottest  / search  q back";
	border->help = help;
	vec_sort(&pane->hot, hottest_first);
	visit(display, pane, 0);
}

static void show(struct display *display, const struct annotation *annotation,
		 const struct warnings *warnings)
{
	struct annotate_pane pane = { .annotation = annotation };
	int key;

	fill(display, &pane, warnings);
	while (!key_goes_back(key = list_run(display, &pane.text.list))) {
		if (key == 'H')
			visit(display, &pane, 0);
		else if (key == '\t' || key == CODE_BACK_TAB)
			visit(display, &pane, pane.visited + (key == '\t' ? 1 : pane.hot.len - 1));
		if (key == 's' && !annotation->lines.len)
			display_say(display, "There are no source lines to show");
		if (key != 's' || !annotation->lines.len)
			continue;
		pane.listing = (pane.listing + 1) % NR_LISTINGS;
		fill(display, &pane, warnings);
	}
	text_list_free(&pane.text);
	vec_free(&pane.hot);
}

/* A name may have an annotation of its own code, and one of its inlined copies. */
static const struct annotation *find(const struct browser *browser, const struct view *view,
				     struct function_name function, bool inlined)
{
	const struct annotation *found = NULL;

	vec_for_each(annotation, &view->answer->annotations)
		if (annotation->histogram == shown_event(view, browser) &&
		    annotation->site->level == function.level &&
		    (!function.dso || !strcmp(annotation->site->dso, function.dso)) &&
		    (!found || (found->inlined != inlined && annotation->inlined == inlined)))
			found = annotation;
	return found;
}

void browse_annotation(struct browser *browser, struct function_name function)
{
	struct question question = { browser_side_query(browser, FUNCTION_KEYS), WANT_ANNOTATIONS,
				     .annotation = browser->source->annotation };
	const struct annotation *found = NULL;
	const char *mark;
	struct view view;

	if (!function.sym || cell_is_unnamed(&(struct cell){ function.sym, '.' })) {
		display_say(&browser->display, "This line is not a function with a name");
		return;
	}
	mark = strstr(function.sym, INLINED_MARK);
	question.annotation.symbol =
		strings_addn(&browser->strings, function.sym,
			     mark ? (size_t)(mark - function.sym) : strlen(function.sym));
	question.annotation.any_object = !function.dso;
	question.query.filter.zoom.dso = NULL;
	question.query.gather = GATHER_ADDRESSES;
	if (browser_ask_for(&view, browser, &question)) {
		found = find(browser, &view, function, mark);
		if (found)
			show(&browser->display, found, &view.answer->warnings);
		browser_drop(&view);
	}
	if (!found)
		display_say(&browser->display, "No samples fell in the code of %s itself",
			    function.sym);
}
