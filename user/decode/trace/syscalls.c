// SPDX-License-Identifier: GPL-2.0
/* Names system calls by their numbers, for each architecture that has a table. */
#include "decode/trace/syscalls.h"

#include <string.h>

#define MAX_SYSCALLS 600

/* Arrays rather than pointers, which every start of a tool would have to relocate. */
struct syscall_table {
	char names[MAX_SYSCALLS][32];
};

static const struct syscall_table x86_64 = { {
#include "syscalls-x86_64.h"
} };

static const struct syscall_table i386_compat = { {
#include "syscalls-i386.h"
} };

static const struct syscall_table generic = { {
#include "syscalls-generic.h"
} };

const struct syscall_table *syscall_table_for(const char *arch)
{
	if (arch && !strcmp(arch, "x86_64"))
		return &x86_64;
	if (arch &&
	    (!strcmp(arch, "aarch64") || !strcmp(arch, "arm64") || !strcmp(arch, "riscv64")))
		return &generic;
	return NULL;
}

const char *syscall_name(const struct syscall_table *table, bool compat, u64 number)
{
	if (compat && table != &x86_64)
		return NULL;
	if (compat)
		table = &i386_compat;
	return number < MAX_SYSCALLS && *table->names[number] ? table->names[number] : NULL;
}
