// SPDX-License-Identifier: GPL-2.0
#include "capture/probes/placer.h"

#include "capture/probes/abi.h"
#include "decode/trace/probe-fields.h"

void placer_warn(struct placer *placer, const char *format, ...)
{
	struct buffer text = {};
	va_list args;

	va_start(args, format);
	buffer_vprintf(&text, format, args);
	va_end(args);
	if (++placer->warnings <= MAX_WARNINGS)
		warnings_add(placer->request->warnings, "%s: %s", placer->request->text,
			     buffer_text(&text));
	vec_free(&text);
}

void placer_set_function(struct placer *placer, struct site *site, const char *name)
{
	if (placer->pattern.glob || is_call_tree(placer->request))
		site_set_number(placer->request, site, PROBE_FUNCTION, "u32",
				placement_function(placer->placement, name));
}

void placer_set_frame(struct placer *placer, struct site *site, enum role role, bool go)
{
	site_set_frame(placer->request, site, role, placer->identity);
	if (!go)
		return;
	vec_push(&site->values,
		 { .name = PROBE_GOROUTINE, .place = GOROUTINE_REGISTER, .fetched_as = "x64" });
	/* A goroutine's structure starts with the two ends of its stack. */
	vec_push(&site->values, { .name = PROBE_STACK,
				  .place = "+8(" GOROUTINE_REGISTER ")",
				  .fetched_as = "x64" });
}
