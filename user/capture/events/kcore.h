/* SPDX-License-Identifier: GPL-2.0 */
/* The running kernel's memory, through /proc/kcore. */
#ifndef PROFRING_CAPTURE_EVENTS_KCORE_H
#define PROFRING_CAPTURE_EVENTS_KCORE_H

#include <libelf.h>

#include "base/types.h"

/* It starts out zeroed, and is opened when it is first read. */
struct kcore {
	Elf *elf;
	int fd;
};

/* False if the kernel does not give its memory. What is not mapped reads as zeroes. */
bool kcore_read(struct kcore *core, void *to, u64 addr, size_t size);
void kcore_close(struct kcore *core);

#endif
