/* SPDX-License-Identifier: GPL-2.0 */
/* Instructions as text, from capstone. */
#ifndef PROFRING_ANALYSIS_DERIVE_DISASSEMBLER_H
#define PROFRING_ANALYSIS_DERIVE_DISASSEMBLER_H

#include "base/buffer.h"
#include "base/error.h"

struct disassembler;

/* @machine is EM_X86_64 or the like. Fails for one that it does not know, or with no capstone. */
struct disassembler *disassembler_new(u16 machine, bool intel_syntax, struct error *err);
void disassembler_free(struct disassembler *disassembler);

/**
 * disassemble() - add one instruction to @text
 * @target: gets the address that it jumps to or calls, or 0
 *
 * Return: its size, which is not 0 unless @size is.
 */
size_t disassemble(struct disassembler *disassembler, const u8 *code, size_t size, u64 address,
		   struct buffer *text, u64 *target);

#endif
