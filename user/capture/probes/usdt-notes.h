/* SPDX-License-Identifier: GPL-2.0 */
/* The notes in which <sys/sdt.h> describes a program's own probes. */
#ifndef PROFRING_CAPTURE_PROBES_USDT_NOTES_H
#define PROFRING_CAPTURE_PROBES_USDT_NOTES_H

#include "base/vec.h"
#include "decode/perf/cursor.h"

struct usdt_note {
	/* Of the probe, of .stapsdt.base and of the semaphore, which may be 0, when it was linked. */
	u64 addr, base, semaphore;
	const char *provider, *name, *arguments;
};

/* Takes the next probe from the section .note.stapsdt. False at its end. */
bool usdt_next_note(struct cursor *section, struct usdt_note *note);

struct usdt_argument {
	u32 size;
	bool is_signed;
	/* In tracefs's syntax; empty if a probe cannot fetch it, or if it is @symbol + @offset. */
	char place[48];
	char symbol[128];
	s64 offset;
	/* What is added to @symbol, as "(%ax,%di,4)"; or empty. */
	char registers[24];
};

/* Takes the next "SIZE@OPERAND" from *@text, which is in the assembly language of @machine. */
bool usdt_next_argument(const char **text, u16 machine, struct usdt_argument *argument);

#endif
