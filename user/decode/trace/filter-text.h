/* SPDX-License-Identifier: GPL-2.0 */
/* Comparisons that the kernel's filter language lacks or gets wrong, spelled out in those it has. */
#ifndef PROFRING_DECODE_TRACE_FILTER_TEXT_H
#define PROFRING_DECODE_TRACE_FILTER_TEXT_H

#include <linux/profring_abi.h>

#include "decode/trace/fields.h"

/* Appends an expression for "(@name & @mask) == @value". */
void put_masked_comparison(struct buffer *out, const char *name, u64 mask, u64 value);

/* Appends an expression that the kernel finds true just when @test of @field passes. */
void put_kernel_comparison(struct buffer *out, const struct field *field,
			   const struct profring_test *test);

#endif
