// SPDX-License-Identifier: GPL-2.0
#include "tools/cli.h"

#include <getopt.h>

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

void cli_warn(const struct warnings *warnings)
{
	vec_for_each(text, warnings)
		cli_say("warning: %s", *text);
}

int cli_bad_flag(int flag, char *const *argv, struct error *err)
{
	const char *typed = argv[optind - 1];

	if (flag == ':')
		return error_set(err, EUSAGE, "%s needs a value; see --help", typed);
	if (optopt && strncmp(typed, "--", 2) != 0)
		return error_set(err, EUSAGE, "unknown flag -%c; see --help", optopt);
	return error_set(err, EUSAGE, "unknown flag %s; see --help", typed);
}

void cli_version(void)
{
	printf("%s %s\n", program_invocation_short_name, PROFRING_VERSION);
}
