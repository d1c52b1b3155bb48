// SPDX-License-Identifier: GPL-2.0
/* Reading USDT notes, and turning their operands from assembly language into tracefs's syntax. */
#include "capture/probes/usdt-notes.h"

#include <ctype.h>
#include <elf.h>
#include <stdio.h>

#define NOTE_OWNER "stapsdt"
#define NOTE_TYPE 3
#define MAX_OPERAND 128

static const char *take_text(struct cursor *cursor)
{
	return cursor->overrun ?
		       NULL :
		       cursor_take(cursor, strnlen((const char *)cursor->next, cursor->left) + 1);
}

bool usdt_next_note(struct cursor *section, struct usdt_note *note)
{
	while (section->left && !section->overrun) {
		u64 owner_size = cursor_u32(section), size = cursor_u32(section);
		u32 type = cursor_u32(section);
		const char *owner = cursor_take(section, ALIGN(owner_size, 4));
		struct cursor body = cursor_part(section, size);

		cursor_take(section, min(-size % 4, section->left));
		note->addr = cursor_u64(&body);
		note->base = cursor_u64(&body);
		note->semaphore = cursor_u64(&body);
		note->provider = take_text(&body);
		note->name = take_text(&body);
		note->arguments = body.left ? take_text(&body) : "";
		if (!body.overrun && type == NOTE_TYPE && owner_size == sizeof(NOTE_OWNER) &&
		    !memcmp(owner, NOTE_OWNER, owner_size))
			return true;
	}
	return false;
}

static bool is_number(const char *text, s64 *value)
{
	char *end;

	*value = (s64)strtoull(text, &end, 0);
	return end != text && !*end;
}

/* Any part of a register that starts at its lowest bit stands for the register. */
static bool x86_register(const char *name, char whole[8])
{
	static const char *const names[][4] = {
		{ "ax", "rax", "eax", "al" },  { "bx", "rbx", "ebx", "bl" },
		{ "cx", "rcx", "ecx", "cl" },  { "dx", "rdx", "edx", "dl" },
		{ "si", "rsi", "esi", "sil" }, { "di", "rdi", "edi", "dil" },
		{ "bp", "rbp", "ebp", "bpl" }, { "sp", "rsp", "esp", "spl" },
	};
	unsigned long number;
	char *end;

	if (*name++ != '%')
		return false;
	for (size_t i = 0; i < 4 * ARRAY_SIZE(names); i++) {
		if (!strcmp(name, names[i / 4][i % 4]))
			return snprintf(whole, 8, "%%%s", names[i / 4][0]);
	}
	if (*name != 'r')
		return false;
	number = strtoul(name + 1, &end, 10);
	return number >= 8 && number < 16 && (!*end || (strchr("dwb", *end) && !end[1])) &&
	       snprintf(whole, 8, "%%r%lu", number);
}

/* SYMBOL, SYMBOL+N or N+SYMBOL. */
static void take_symbol(char *text, struct usdt_argument *argument)
{
	char *sign;

	if (isdigit((u8)*text) || *text == '-') {
		argument->offset = strtoll(text, &text, 0);
		if (*text++ != '+')
			return;
	} else if ((sign = strpbrk(text, "+-"))) {
		if (!is_number(sign, &argument->offset))
			return;
		*sign = 0;
	}
	snprintf(argument->symbol, sizeof(argument->symbol), "%s", text);
}

/* "BASE", "BASE,INDEX" or "BASE,INDEX,SCALE", of which the first may be empty. */
static bool x86_address(char *text, char *out, size_t room)
{
	const char *base = strsep(&text, ","), *index = strsep(&text, ",");
	char names[2][8] = {};
	s64 scale = 1;

	if (((*base || !index) && !x86_register(base, names[0])) ||
	    (index && !x86_register(index, names[1])) || (text && !is_number(text, &scale)))
		return false;
	if (index)
		return snprintf(out, room, "(%s,%s,%d)", names[0], names[1], (int)(scale & 15));
	return snprintf(out, room, "(%s)", names[0]);
}

static void take_x86_operand(char *text, struct usdt_argument *argument)
{
	char *open = strchr(text, '('), *close = strchr(text, ')'), name[8];
	size_t room = sizeof(argument->place);
	s64 number = 0;

	if (*text == '$') {
		if (is_number(text + 1, &number))
			snprintf(argument->place, room, "\\%lld", number);
	} else if (x86_register(text, name)) {
		snprintf(argument->place, room, "%s", name);
	} else if (open && close > open && !close[1]) {
		*open++ = *close = 0;
		if (strcmp(open, "%rip") != 0 &&
		    !x86_address(open, argument->registers, sizeof(argument->registers)))
			return;
		if (*argument->registers && (!*text || is_number(text, &number)))
			snprintf(argument->place, room, "%+lld%s", number, argument->registers);
		else
			take_symbol(text, argument);
	} else if (!strpbrk(text, "%()")) {
		take_symbol(text, argument);
	}
}

static bool arm64_register(const char *name, char whole[8])
{
	s64 number;

	if (!strcmp(name, "sp"))
		return snprintf(whole, 8, "%%sp");
	return (*name == 'x' || *name == 'w') && is_number(name + 1, &number) && number >= 0 &&
	       number <= 30 && snprintf(whole, 8, "%%x%d", (int)number);
}

/* What follows "[BASE,": an offset, or a whole register and perhaps ", lsl N". */
static void take_arm64_offset(const char *base, char *text, struct usdt_argument *argument)
{
	const char *first = strsep(&text, ",");
	size_t room = sizeof(argument->place);
	s64 number = 0;
	char index[8];

	first += strspn(first, " #");
	if (!text && is_number(first, &number))
		snprintf(argument->place, room, "%+lld(%s)", number, base);
	else if (*first == 'x' && arm64_register(first, index) &&
		 (!text || (!strncmp(text, " lsl", 4) &&
			    is_number(text + 4 + strspn(text + 4, " #"), &number))))
		snprintf(argument->place, room, "+0(%s,%s,%d)", base, index, 1 << (number & 7));
}

static void take_arm64_operand(char *text, struct usdt_argument *argument)
{
	size_t room = sizeof(argument->place), len = strlen(text);
	char name[8], *offset;
	s64 number = 0;

	if (is_number(text + (*text == '#'), &number) || !strcmp(text + !!len, "zr")) {
		snprintf(argument->place, room, "\\%lld", number);
	} else if (arm64_register(text, name)) {
		snprintf(argument->place, room, "%s", name);
	} else if (*text == '[' && text[len - 1] == ']') {
		text[len - 1] = 0;
		offset = text + 1;
		if (arm64_register(strsep(&offset, ","), name))
			take_arm64_offset(name, offset ?: (char[]){ "0" }, argument);
	}
}

/* Blanks separate arguments, except within arm64's brackets. */
static size_t argument_length(const char *text)
{
	size_t len = 0;

	for (bool within = false; text[len] && (within || text[len] != ' '); len++)
		within = text[len] == '[' || (within && text[len] != ']');
	return len;
}

bool usdt_next_argument(const char **text, u16 machine, struct usdt_argument *argument)
{
	const char *start = *text + strspn(*text, " ");
	size_t len = argument_length(start);
	char copy[MAX_OPERAND], *operand;
	long size = 8;

	*text = start + len;
	*argument = (struct usdt_argument){ .size = 8 };
	if (!len || len >= sizeof(copy))
		return len;
	memcpy(copy, start, len);
	copy[len] = 0;
	operand = copy;
	if (strchr(copy, '@')) {
		size = strtol(copy, &operand, 10);
		/* "8f@" is a floating-point number. */
		if (*operand++ != '@' || size < -8 || size > 8 ||
		    __builtin_popcountl(labs(size)) != 1)
			return true;
	}
	argument->size = labs(size);
	argument->is_signed = size < 0;
	(machine == EM_AARCH64 ? take_arm64_operand : take_x86_operand)(operand, argument);
	return true;
}
