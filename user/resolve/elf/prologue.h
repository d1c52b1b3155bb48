/* SPDX-License-Identifier: GPL-2.0 */
/* An unwind rule for x86 code that has none, guessed from how it builds or takes down its frame. */
#ifndef PROFRING_RESOLVE_ELF_PROLOGUE_H
#define PROFRING_RESOLVE_ELF_PROLOGUE_H

#include "resolve/elf/frame-rule.h"

/* @code is a whole function, stopped @at bytes in. False for another @machine. */
bool prologue_rule(u16 machine, const u8 *code, size_t size, size_t at, struct frame_rule *rule);

#endif
