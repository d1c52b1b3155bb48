/* SPDX-License-Identifier: GPL-2.0 */
/* The terminal, as lines of styled text and a stream of keys. Only screen.c knows of ncurses. */
#ifndef PROFRING_OUTPUT_TUI_SCREEN_H
#define PROFRING_OUTPUT_TUI_SCREEN_H

#include <signal.h>
#include <termios.h>

#include "base/buffer.h"
#include "base/error.h"

/*
 * A style is a control character within a line, and lasts until the next one. Text from a
 * recording is escaped, so it holds none.
 */
enum style {
	STYLE_PLAIN = 1,
	STYLE_BAR,
	STYLE_HEADING,
	STYLE_DIM,
	STYLE_HOT,
	STYLE_WARM,
	STYLE_WARNING,
	STYLE_USER_FRAME,
	STYLE_KERNEL_FRAME,
	STYLE_JIT_FRAME,
	STYLE_OTHER_FRAME,
	STYLE_MATCHED_FRAME,
	STYLE_CHOSEN_FRAME,
	NR_STYLES
};

/* Any other key is its byte. */
enum key_code {
	CODE_ENTER = '\n',
	CODE_ESCAPE = 033,
	CODE_UP = 0x100,
	CODE_DOWN,
	CODE_LEFT,
	CODE_RIGHT,
	CODE_PAGE_UP,
	CODE_PAGE_DOWN,
	CODE_HOME,
	CODE_END,
	CODE_BACK_TAB,
	CODE_BACKSPACE,
	CODE_HELP,
	/* Nothing to do but to draw again, as after a change of size. */
	CODE_REDRAW,
	/* The terminal has gone. */
	CODE_CLOSED,
};

/* What gives the terminal back as it was found, in a form that a signal handler can use. */
struct terminal_state {
	volatile sig_atomic_t changed;
	struct termios modes;
	char reset[256];
};

/* Safe in a signal handler. Does nothing unless a screen is open. */
void terminal_restore(struct terminal_state *state);

struct screen;

/* Takes over the terminal on standard output. @state outlives the screen. */
struct screen *screen_open(struct terminal_state *state, bool colour, struct error *err);
void screen_close(struct screen *screen);

u32 screen_width(const struct screen *screen);
u32 screen_height(const struct screen *screen);

/* Blanks the screen, for the lines that follow. */
void screen_erase(struct screen *screen);

/*
 * Fills line @y with @text, less its first @skip columns. Where @base is not STYLE_PLAIN, it
 * overrides the text's own styles. Returns the column at which the text ended.
 */
u32 screen_line(struct screen *screen, u32 y, const char *text, u32 skip, enum style base);

/* Shows what was drawn, and leaves the cursor, which is hidden unless @visible, at @y and @x. */
void screen_show(struct screen *screen, u32 y, u32 x, bool visible);

/* Waits for a key. */
int screen_key(struct screen *screen);

#endif
