// SPDX-License-Identifier: GPL-2.0
#include "capture/events/return-ip.h"

#define KERNELS_FIELD "__probe_ret_ip"
#define OFFSET ";\toffset:"

void return_ip_redirect_field(struct buffer *format)
{
	const char *text = buffer_text(format), *own = strstr(text, PROBE_RETURN_IP OFFSET);
	const char *old = strstr(text, KERNELS_FIELD OFFSET);
	struct buffer out = {};

	if (!own || !old)
		return;
	old += strlen(KERNELS_FIELD OFFSET);
	buffer_printf(&out, "%.*s%lu%s", (int)(old - text), text,
		      strtoul(own + strlen(PROBE_RETURN_IP OFFSET), NULL, 10), strchrnul(old, ';'));
	vec_free(format);
	*format = out;
}

void return_ip_redirect_filter(const struct event_format *format, struct buffer *filter)
{
	struct buffer out = {};
	char quote = 0;

	if (!filter->len || !format_field(format, PROBE_RETURN_IP))
		return;
	for (const char *at = buffer_text(filter); *at;) {
		if (!quote && !strncmp(at, KERNELS_FIELD, strlen(KERNELS_FIELD))) {
			buffer_puts(&out, PROBE_RETURN_IP);
			at += strlen(KERNELS_FIELD);
			continue;
		}
		if (quote ? *at == quote : *at == '"' || *at == '\'')
			quote ^= *at;
		buffer_putc(&out, *at++);
	}
	buffer_text(&out);
	vec_free(filter);
	*filter = out;
}
