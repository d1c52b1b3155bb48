/* SPDX-License-Identifier: GPL-2.0 */
/* The terminal browser. Each zoom, search or change of keys is another question to one profile. */
#ifndef PROFRING_OUTPUT_TUI_TUI_H
#define PROFRING_OUTPUT_TUI_TUI_H

#include "output/text/view.h"
#include "output/tui/screen.h"

/* Where the browser gets its answers. */
struct tui_source {
	/* As answer_ask(). */
	struct answer *(*ask)(void *context, const struct question *question, struct error *err);
	void *context;
	struct annotation_options annotation;
	bool begins_with_why;
	/* No flag says what the table should be, so it leads with where the time went. */
	bool overview;
};

/**
 * tui_run() - browse a profile until the user leaves
 * @first: the answer to the first question, with nothing gathered; the call frees it
 * @terminal: kept up to date for terminal_restore()
 *
 * Return: 0, or a negative errno.
 */
int tui_run(const struct tui_source *source, struct answer *first,
	    const struct view_options *options, struct terminal_state *terminal, struct error *err);

#endif
