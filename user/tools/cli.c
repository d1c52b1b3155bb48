// SPDX-License-Identifier: GPL-2.0
/* The tools' messages on standard error. */
#include "tools/cli.h"

#include <unistd.h>

#include "base/escape.h"

void cli_say(const char *format, ...)
{
	struct buffer text = {}, line = {};
	va_list args;

	va_start(args, format);
	buffer_vprintf(&text, format, args);
	va_end(args);

	buffer_printf(&line, "%s: ", program_invocation_short_name);
	escape_terminal(&line, text.items, text.len);
	buffer_putc(&line, '\n');
	buffer_flush(&line, stderr);
	vec_free(&text);
	vec_free(&line);
}

int cli_fail(const struct error *err)
{
	cli_say("%s", err->text);
	return err->code == EUSAGE ? 2 : 1;
}

void cli_waiting(const char *message)
{
	static bool said;

	if (message &&
	    (!__atomic_exchange_n(&said, true, __ATOMIC_RELAXED) || isatty(STDERR_FILENO)))
		cli_say("%s", message);
}

void cli_warn(const struct warnings *warnings)
{
	vec_for_each(text, warnings)
		cli_say("warning: %s", *text);
}
