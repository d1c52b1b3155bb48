/* SPDX-License-Identifier: GPL-2.0 */
/* The message of a profring_printk(), from its format and its stored arguments. */
#ifndef PROFRING_DECODE_TRACE_PRINTK_H
#define PROFRING_DECODE_TRACE_PRINTK_H

#include "base/buffer.h"

/*
 * Appends what the kernel's snprintf() would give. @args is laid out as <linux/profring_abi.h>
 * says. An argument that is missing reads "(missing)", and a message that would not fit in a record
 * ends in "...".
 */
void printk_format(struct buffer *out, const char *format, const void *args, size_t size);

#endif
