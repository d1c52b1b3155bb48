/* SPDX-License-Identifier: GPL-2.0 */
/* The formats in which a machine's memory is saved. Each fills in a struct memory. */
#ifndef PROFRING_DECODE_MODULE_FORMATS_H
#define PROFRING_DECODE_MODULE_FORMATS_H

#include "decode/module/memory.h"

int elf_core_open(struct memory *memory, struct error *err);
int qemu_stream_open(struct memory *memory, struct error *err);

/* Replaces the file by the one that makedumpfile flattened into it. */
int flattened_open(struct memory *memory, struct error *err);

/* makedumpfile's compressed format, through libkdumpfile. */
int kdump_format_open(struct memory *memory, struct error *err);

/* As memory_read(), memory_next_page() and memory_close(). */
struct kdump_ops {
	int (*read)(struct kdump *kdump, u64 address, void *data, size_t size);
	bool (*next_page)(struct kdump *kdump, u64 *address);
	void (*close)(struct kdump *kdump);
};

#endif
