/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Events that are spelled out rather than named: a PMU's terms, as sysfs defines them, and
 * breakpoints.
 *
 *	cpu/event=0x3c,umask=1,period=10007/u	cpu/mem-loads,ldlat=30/P	mem:0x601040/8:w:u
 */
#ifndef PROFRING_CAPTURE_EVENTS_TERMS_H
#define PROFRING_CAPTURE_EVENTS_TERMS_H

#include "capture/events/attr.h"

struct event_terms {
	u32 type, bp_type;
	/* The attr's config, config1 and config2. The last two are a breakpoint's address and length. */
	u64 config[3];
	/* What the terms that any event may have give; and the term "name", or else empty. */
	struct modifiers modifiers;
	char name[128];
	/* The modifiers, which lead into the text. */
	const char *letters;
};

/* Returns 1, 0 if @text is neither a breakpoint nor a PMU's event, or a negative errno. */
int event_terms_parse(const char *text, struct event_terms *terms, struct error *err);

/* Joins again the words that words_split() has parted at the commas between an event's terms. */
void event_terms_rejoin(struct words *words);

#endif
