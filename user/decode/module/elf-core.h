/* SPDX-License-Identifier: GPL-2.0 */
/* A machine's physical memory, as an ELF core holds it: /proc/vmcore, or a hypervisor's dump. */
#ifndef PROFRING_DECODE_MODULE_ELF_CORE_H
#define PROFRING_DECODE_MODULE_ELF_CORE_H

#include "base/error.h"

/* The smallest page of any machine. */
#define CORE_PAGE_SIZE 4096

struct core_segment {
	u64 address, offset;
	/* Memory past @file_size was left out of the dump, and reads as zeros. */
	u64 file_size, memory_size;
};

struct elf_core {
	int fd;
	const char *name;
	/* In order of address, and not overlapping. */
	VEC(struct core_segment) segments;
	/* How long the file is, and how long its headers say that it is. */
	u64 size, whole_size;
};

/* @fd and @name stay the caller's. Call elf_core_free() after a failure too. */
int elf_core_open(struct elf_core *core, int fd, const char *name, struct error *err);
void elf_core_free(struct elf_core *core);

/* Returns 0, -EFAULT if the dump has no such memory, -ENODATA if the file ends before it, or -EIO. */
int elf_core_read(const struct elf_core *core, u64 address, void *data, size_t size);

/**
 * elf_core_find() - find the next page that begins with @magic
 * @address: where to look from, a multiple of CORE_PAGE_SIZE; gets the page's address
 *
 * Return: 1, 0 if there is no such page, or a negative errno.
 */
int elf_core_find(const struct elf_core *core, const void *magic, size_t size, u64 *address);

#endif
