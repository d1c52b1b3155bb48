// SPDX-License-Identifier: GPL-2.0
/* The screen and the keyboard, through ncurses. */
#include "output/tui/screen.h"

#define NCURSES_NOMACROS
#include <curses.h>
#include <stdlib.h>
#include <unistd.h>
#include <wchar.h>

/* How long to wait for the rest of a sequence after an escape. */
#define ESCAPE_DELAY_MS 50
#define CONTROL(letter) ((letter)&0x1f)
#define DELETE 0x7f
#define DEFAULT_COLOUR (-1)

struct screen {
	WINDOW *window;
	SCREEN *terminal;
	FILE *keys;
	struct terminal_state *state;
	int attributes[NR_STYLES];
};

static const struct look {
	short foreground, background;
	attr_t with_colour, without_colour;
} looks[NR_STYLES] = {
	[STYLE_PLAIN] = { DEFAULT_COLOUR, DEFAULT_COLOUR, A_NORMAL, A_NORMAL },
	[STYLE_BAR] = { DEFAULT_COLOUR, DEFAULT_COLOUR, A_REVERSE, A_REVERSE },
	[STYLE_HEADING] = { DEFAULT_COLOUR, DEFAULT_COLOUR, A_BOLD, A_BOLD },
	[STYLE_DIM] = { DEFAULT_COLOUR, DEFAULT_COLOUR, A_DIM, A_DIM },
	[STYLE_HOT] = { COLOR_RED, DEFAULT_COLOUR, A_NORMAL, A_BOLD },
	[STYLE_WARM] = { COLOR_GREEN, DEFAULT_COLOUR, A_NORMAL, A_NORMAL },
	[STYLE_WARNING] = { COLOR_YELLOW, DEFAULT_COLOUR, A_BOLD, A_BOLD },
	[STYLE_USER_FRAME] = { COLOR_BLACK, COLOR_YELLOW, A_NORMAL, A_NORMAL },
	[STYLE_KERNEL_FRAME] = { COLOR_BLACK, COLOR_CYAN, A_NORMAL, A_NORMAL },
	[STYLE_JIT_FRAME] = { COLOR_BLACK, COLOR_GREEN, A_NORMAL, A_NORMAL },
	[STYLE_OTHER_FRAME] = { COLOR_BLACK, COLOR_WHITE, A_NORMAL, A_NORMAL },
	[STYLE_MATCHED_FRAME] = { COLOR_WHITE, COLOR_MAGENTA, A_BOLD, A_BOLD | A_UNDERLINE },
	[STYLE_CHOSEN_FRAME] = { COLOR_WHITE, COLOR_BLUE, A_BOLD, A_REVERSE },
};

void terminal_restore(struct terminal_state *state)
{
	pid_t foreground = tcgetpgrp(STDOUT_FILENO);

	/* A job that was suspended has given the terminal back already. */
	if (!state->changed || (foreground > 0 && foreground != getpgrp()))
		return;
	state->changed = false;
	if (write(STDOUT_FILENO, state->reset, strlen(state->reset)) >= 0)
		tcsetattr(STDOUT_FILENO, TCSANOW, &state->modes);
}

/* Joins the sequences that undo the screen's modes, less the delays that terminfo has in them. */
static void note_reset(struct screen *screen)
{
	static const char *const names[] = { "sgr0", "clear", "cnorm", "rmkx", "rmcup" };
	struct buffer reset = {};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		for (const char *at = tigetstr(names[i]) ?: ""; *at; at++) {
			if (at[0] == '$' && at[1] == '<' && strchr(at, '>'))
				at = strchr(at, '>');
			else
				buffer_putc(&reset, *at);
		}
	}
	snprintf(screen->state->reset, sizeof(screen->state->reset), "%s", buffer_text(&reset));
	vec_free(&reset);
}

static void choose_attributes(struct screen *screen, bool colour)
{
	colour = colour && has_colors() && start_color() == OK && use_default_colors() == OK;
	for (int style = STYLE_PLAIN; style < NR_STYLES; style++) {
		const struct look *look = &looks[style];

		screen->attributes[style] = (int)look->without_colour;
		if (colour && init_pair((short)style, look->foreground, look->background) == OK)
			screen->attributes[style] = (int)look->with_colour | COLOR_PAIR(style);
	}
}

static int start_curses(struct screen *screen, struct error *err)
{
	/* Standard input may be the recording. */
	screen->keys = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
	if (!screen->keys || tcgetattr(STDOUT_FILENO, &screen->state->modes))
		return error_set(err, errno, "--tui cannot read the terminal: %m");
	screen->state->changed = true;
	/* ncurses would keep to these, whatever the window's size becomes. */
	unsetenv("LINES");
	unsetenv("COLUMNS");
	screen->terminal = newterm(NULL, stdout, screen->keys);
	if (!screen->terminal || !tigetstr("cup"))
		return error_set(err, ENOTTY,
				 "--tui cannot draw on a terminal of type '%s'; try TERM=xterm",
				 getenv("TERM") ?: "");
	screen->window = stdscr;
	note_reset(screen);
	cbreak();
	noecho();
	keypad(screen->window, true);
	set_escdelay(ESCAPE_DELAY_MS);
	return 0;
}

struct screen *screen_open(struct terminal_state *state, bool colour, struct error *err)
{
	struct screen *screen = xcalloc(1, sizeof(*screen));

	screen->state = state;
	if (start_curses(screen, err)) {
		screen_close(screen);
		return NULL;
	}
	choose_attributes(screen, colour);
	return screen;
}

void screen_close(struct screen *screen)
{
	if (screen->terminal) {
		endwin();
		delscreen(screen->terminal);
	}
	screen->state->changed = false;
	if (screen->keys && screen->keys != stdin)
		fclose(screen->keys);
	free(screen);
}

u32 screen_width(const struct screen *screen)
{
	return getmaxx(screen->window);
}

u32 screen_height(const struct screen *screen)
{
	return getmaxy(screen->window);
}

void screen_erase(struct screen *screen)
{
	werase(screen->window);
}

/* Draws the @size bytes of one character at @x, or blanks where the left edge cuts it. */
static void put_character(struct screen *screen, const char *text, int size, int x, int width)
{
	if (x >= 0)
		waddnstr(screen->window, text, size);
	else if (x + width > 0)
		waddnstr(screen->window, " ", 1);
}

u32 screen_line(struct screen *screen, u32 y, const char *text, u32 skip, enum style base)
{
	int x = -(int)skip, end = (int)screen_width(screen), size;
	WINDOW *window = screen->window;

	if (wmove(window, (int)y, 0) != OK)
		return 0;
	wattrset(window, screen->attributes[base]);
	for (; *text; text += size) {
		wchar_t character = (u8)*text;
		int width;

		size = max(mbtowc(&character, text, MB_CUR_MAX), 1);
		if (character < NR_STYLES) {
			wattrset(window,
				 screen->attributes[base == STYLE_PLAIN ? (u32)character : base]);
			continue;
		}
		width = wcwidth(character);
		if (x + abs(width) > end)
			break;
		put_character(screen, width < 0 ? "?" : text, width < 0 ? 1 : size, x, abs(width));
		x += abs(width);
	}
	wattrset(window, screen->attributes[base]);
	for (int blank = max(x, 0); blank < end; blank++)
		waddnstr(window, " ", 1);
	return max(x, 0);
}

void screen_show(struct screen *screen, u32 y, u32 x, bool visible)
{
	curs_set(visible);
	wmove(screen->window, (int)y, (int)min(x, screen_width(screen) - 1));
	wrefresh(screen->window);
}

int screen_key(struct screen *screen)
{
	static const int codes[][2] = {
		{ KEY_UP, CODE_UP },	     { KEY_DOWN, CODE_DOWN },
		{ KEY_LEFT, CODE_LEFT },     { KEY_RIGHT, CODE_RIGHT },
		{ KEY_PPAGE, CODE_PAGE_UP }, { KEY_NPAGE, CODE_PAGE_DOWN },
		{ KEY_HOME, CODE_HOME },     { KEY_END, CODE_END },
		{ KEY_BTAB, CODE_BACK_TAB }, { KEY_ENTER, CODE_ENTER },
		{ KEY_F(1), CODE_HELP },     { KEY_BACKSPACE, CODE_BACKSPACE },
		{ DELETE, CODE_BACKSPACE },  { CONTROL('H'), CODE_BACKSPACE },
	};
	int key;

	errno = 0;
	key = wgetch(screen->window);
	if (key == ERR)
		return errno == EINTR ? CODE_REDRAW : CODE_CLOSED;
	for (size_t i = 0; i < ARRAY_SIZE(codes); i++)
		if (key == codes[i][0])
			return codes[i][1];
	if (key == CONTROL('L'))
		clearok(screen->window, true);
	return key >= KEY_MIN || key == CONTROL('L') ? CODE_REDRAW : key;
}
