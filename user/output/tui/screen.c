// SPDX-License-Identifier: GPL-2.0
/* ncurses is loaded when a screen is opened, so that no other report pays for starting it. */
#include "output/tui/screen.h"

#define NCURSES_NOMACROS
#include <curses.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>
#include <wchar.h>

#define quote(number) #number
#define library_name(major) "libncursesw.so." quote(major)

/* How long to wait for the rest of a sequence after an escape. */
#define ESCAPE_DELAY_MS 50
#define CONTROL(letter) ((letter)&0x1f)
#define DELETE 0x7f
#define DEFAULT_COLOUR (-1)

/* clang-format off */
#define CURSES_CALLS(each)								\
	each(newterm) each(endwin) each(delscreen) each(cbreak) each(noecho)		\
	each(keypad) each(set_escdelay) each(curs_set) each(tigetstr) each(has_colors)	\
	each(start_color) each(use_default_colors) each(init_pair) each(getmaxx)	\
	each(getmaxy) each(werase) each(clearok) each(wmove) each(wattrset)		\
	each(waddnstr) each(wrefresh) each(wgetch)
/* clang-format on */
#define declare_call(name) typeof (&(name))(name);
#define find_call(name) &&(screen->name = dlsym(library, #name))

struct screen {
	CURSES_CALLS(declare_call)
	/* The library's variable stdscr. */
	WINDOW **window;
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
		for (const char *at = screen->tigetstr(names[i]) ?: ""; *at; at++) {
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
	colour = colour && screen->has_colors() && screen->start_color() == OK &&
		 screen->use_default_colors() == OK;
	for (int style = STYLE_PLAIN; style < NR_STYLES; style++) {
		const struct look *look = &looks[style];

		screen->attributes[style] = (int)look->without_colour;
		if (colour &&
		    screen->init_pair((short)style, look->foreground, look->background) == OK)
			screen->attributes[style] =
				(int)(look->with_colour | NCURSES_BITS(style, 0));
	}
}

/* The library stays loaded, since it leaves signal handlers behind. */
static int load_curses(struct screen *screen, struct error *err)
{
	void *library = dlopen(library_name(NCURSES_VERSION_MAJOR), RTLD_NOW);

	if (library CURSES_CALLS(find_call) && (screen->window = dlsym(library, "stdscr")))
		return 0;
	return error_set(err, ENOENT, "%s; --tui needs ncurses", dlerror());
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
	screen->terminal = screen->newterm(NULL, stdout, screen->keys);
	if (!screen->terminal || !screen->tigetstr("cup"))
		return error_set(err, ENOTTY,
				 "--tui cannot draw on a terminal of type '%s'; try TERM=xterm",
				 getenv("TERM") ?: "");
	note_reset(screen);
	screen->cbreak();
	screen->noecho();
	screen->keypad(*screen->window, true);
	screen->set_escdelay(ESCAPE_DELAY_MS);
	return 0;
}

struct screen *screen_open(struct terminal_state *state, bool colour, struct error *err)
{
	struct screen *screen = xcalloc(1, sizeof(*screen));

	screen->state = state;
	if (load_curses(screen, err) || start_curses(screen, err)) {
		screen_close(screen);
		return NULL;
	}
	choose_attributes(screen, colour);
	return screen;
}

void screen_close(struct screen *screen)
{
	if (screen->terminal) {
		screen->endwin();
		screen->delscreen(screen->terminal);
	}
	screen->state->changed = false;
	if (screen->keys && screen->keys != stdin)
		fclose(screen->keys);
	free(screen);
}

u32 screen_width(const struct screen *screen)
{
	return screen->getmaxx(*screen->window);
}

u32 screen_height(const struct screen *screen)
{
	return screen->getmaxy(*screen->window);
}

void screen_erase(struct screen *screen)
{
	screen->werase(*screen->window);
}

/* Draws the @size bytes of one character at @x, or blanks where the left edge cuts it. */
static void put_character(struct screen *screen, const char *text, int size, int x, int width)
{
	if (x >= 0)
		screen->waddnstr(*screen->window, text, size);
	else if (x + width > 0)
		screen->waddnstr(*screen->window, " ", 1);
}

u32 screen_line(struct screen *screen, u32 y, const char *text, u32 skip, enum style base)
{
	int x = -(int)skip, end = (int)screen_width(screen), size;
	WINDOW *window = *screen->window;

	if (screen->wmove(window, (int)y, 0) != OK)
		return 0;
	screen->wattrset(window, screen->attributes[base]);
	for (; *text; text += size) {
		wchar_t character = (u8)*text;
		int width;

		size = max(mbtowc(&character, text, MB_CUR_MAX), 1);
		if (character < NR_STYLES) {
			screen->wattrset(
				window,
				screen->attributes[base == STYLE_PLAIN ? (u32)character : base]);
			continue;
		}
		width = wcwidth(character);
		if (x + abs(width) > end)
			break;
		put_character(screen, width < 0 ? "?" : text, width < 0 ? 1 : size, x, abs(width));
		x += abs(width);
	}
	screen->wattrset(window, screen->attributes[base]);
	for (int blank = max(x, 0); blank < end; blank++)
		screen->waddnstr(window, " ", 1);
	return max(x, 0);
}

void screen_show(struct screen *screen, u32 y, u32 x, bool visible)
{
	screen->curs_set(visible);
	screen->wmove(*screen->window, (int)y, (int)min(x, screen_width(screen) - 1));
	screen->wrefresh(*screen->window);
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
	key = screen->wgetch(*screen->window);
	if (key == ERR)
		return errno == EINTR ? CODE_REDRAW : CODE_CLOSED;
	for (size_t i = 0; i < ARRAY_SIZE(codes); i++)
		if (key == codes[i][0])
			return codes[i][1];
	if (key == CONTROL('L'))
		screen->clearok(*screen->window, true);
	return key >= KEY_MIN || key == CONTROL('L') ? CODE_REDRAW : key;
}
