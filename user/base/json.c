// SPDX-License-Identifier: GPL-2.0
#include "base/json.h"

#include <math.h>

void json_escaped_key(struct buffer *out, const char *name)
{
	escape_json(out, name, strlen(name));
	buffer_putc(out, ':');
}

void json_string(struct buffer *out, const char *name, const char *text)
{
	json_key(out, name);
	if (text)
		escape_json(out, text, strlen(text));
	else
		buffer_puts(out, "null");
}

void json_strings(struct buffer *out, const char *name, const struct warnings *list)
{
	json_open(out, name, '[');
	vec_for_each(text, list)
		json_string(out, NULL, *text);
	buffer_putc(out, ']');
}

void json_real(struct buffer *out, const char *name, double value)
{
	json_key(out, name);
	if (isfinite(value))
		buffer_printf(out, "%.4f", value);
	else
		buffer_puts(out, "null");
}

void json_bool(struct buffer *out, const char *name, bool value)
{
	json_key(out, name);
	buffer_puts(out, value ? "true" : "false");
}

void json_address(struct buffer *out, const char *name, u64 address)
{
	json_key(out, name);
	buffer_puts(out, "\"0x");
	buffer_hex(out, address);
	buffer_putc(out, '"');
}
