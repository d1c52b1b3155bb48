/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the browser's panes are made of. Each is a function that runs until the user goes back:
 *
 *	title bar
 *	the first warning, if there is one
 *	headings
 *	lines that scroll
 *	a message, or the keys that work here
 */
#ifndef PROFRING_OUTPUT_TUI_PANE_H
#define PROFRING_OUTPUT_TUI_PANE_H

#include "output/tui/screen.h"

#define NO_CHOICE SIZE_MAX

struct display {
	struct screen *screen;
	/* Shown in place of the hints until the next key. */
	struct buffer message;
	/* The text that `/` looked for last. */
	struct buffer wanted;
	/* Every pane is to return. */
	bool closed;
};

/* The lines around a pane's contents. The buffers hold styled, escaped text. */
struct border {
	struct buffer title, warning, heading;
	const char *hints;
	/* For `h`: one key on each line. */
	const char *help;
};

struct list {
	struct border border;
	size_t len, cursor, top;
	/* The columns that are scrolled off to the left. */
	u32 skip;
	/* Appends the styled, escaped text of line @index. */
	void (*line)(struct list *list, size_t index, struct buffer *out);
	/* Optional: called before each drawing, to fit the columns to the screen. */
	void (*layout)(struct list *list, u32 width);
	/* The owner takes `/`, or Space, itself. */
	bool owns_search, owns_space;
};

/* A list of lines that are made beforehand. */
struct text_list {
	struct list list;
	VEC(char *) lines;
};

/* The format's arguments may come from a recording: the message is escaped. */
void display_say(struct display *display, const char *format, ...) __printf(2, 3);

/* Shows at once that the browser is busy. */
void display_busy(struct display *display);

/* Edits @text on the last line. False if the user gave up, and @text is then as it was. */
bool display_prompt(struct display *display, const char *question, struct buffer *text);

/* Asks for @display->wanted. False if the user gave up. */
bool display_ask_wanted(struct display *display);

/*
 * Erases the screen and draws @border, with the heading less its first @skip columns. Returns the
 * first free line, and sets how many there are.
 */
u32 border_draw(struct display *display, struct border *border, u32 skip, u32 *height);

/*
 * Shows the screen with the cursor at @y and @x, and gives the next key, after dealing with help.
 * Once the display is closed, every key is 'q'.
 */
int border_key(struct display *display, const struct border *border, u32 y, u32 x);
void border_free(struct border *border);

/* Draws @list, and scrolls and searches it, until a key comes that is for its owner. */
int list_run(struct display *display, struct list *list);

/* Puts the cursor on line @index, in the middle of the screen unless that line is in view. */
void list_jump(struct display *display, struct list *list, size_t index);

/* Whether @key leaves a pane. */
static inline bool key_goes_back(int key)
{
	return key == 'q' || key == CODE_ESCAPE || key == CODE_LEFT || key == CODE_BACKSPACE;
}

/* Adds the styled, escaped text in @line, and empties @line. */
void text_list_add(struct text_list *text, struct buffer *line);

/* Adds each line of @plain, escaped, and folded at blanks to @width columns unless that is 0. */
void text_list_add_plain(struct text_list *text, const char *plain, u32 width);

/* The line on which the user pressed Enter, or NO_CHOICE. */
size_t text_list_choose(struct display *display, struct text_list *text);
void text_list_free(struct text_list *text);

/* "12.34%" in 8 columns, in perf's colour for that much. */
void line_percent(struct buffer *out, u64 part, u64 whole);

/* @text, escaped, in exactly @width columns. */
void line_cell(struct buffer *out, const char *text, size_t width);

/* A bar of up to @width columns. */
void line_bar(struct buffer *out, u64 part, u64 whole, u32 width);

#endif
