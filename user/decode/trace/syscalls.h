/* SPDX-License-Identifier: GPL-2.0 */
/* The names of system calls, which the build takes from the system's kernel headers. */
#ifndef PROFRING_DECODE_TRACE_SYSCALLS_H
#define PROFRING_DECODE_TRACE_SYSCALLS_H

#include "base/types.h"

struct syscall_table;

/* For a recording's architecture, as uname gives it; NULL if we have no table for it. */
const struct syscall_table *syscall_table_for(const char *arch);

/* NULL for a number that the table lacks. A 32-bit program, which is @compat, has other numbers. */
const char *syscall_name(const struct syscall_table *table, bool compat, u64 number);

#endif
