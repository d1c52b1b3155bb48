/* SPDX-License-Identifier: GPL-2.0 */
/* Telling a return address from other words, by the instruction before it. */
#ifndef PROFRING_RESOLVE_ELF_CALLS_H
#define PROFRING_RESOLVE_ELF_CALLS_H

#include "base/types.h"

/* The longest call that is recognised, less its prefixes. */
#define MAX_CALL_SIZE 7

struct call_site {
	enum {
		CALL_NONE,
		CALL_DIRECT,
		CALL_INDIRECT
	} kind;
	/* Of a direct call: the callee's address, less the return address. */
	s64 distance;
};

/* Reads the MAX_CALL_SIZE bytes before @end. False if @machine's calls are not known. */
bool call_decode(u16 machine, const u8 *end, struct call_site *call);

/* Whether @code may hand over to another function without a call: directly, or to anywhere. */
bool code_jumps_to(u16 machine, const u8 *code, size_t size, s64 offset);
bool code_jumps_indirectly(u16 machine, const u8 *code, size_t size);

#endif
