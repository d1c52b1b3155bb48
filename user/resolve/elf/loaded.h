/* SPDX-License-Identifier: GPL-2.0 */
/* An ELF file put together again from what the dynamic linker has loaded of it. */
#ifndef PROFRING_RESOLVE_ELF_LOADED_H
#define PROFRING_RESOLVE_ELF_LOADED_H

#include "resolve/elf/image.h"

/*
 * @memory is a descriptor of a process's /proc/PID/mem, in which the file's header is at @base.
 * The image has the code, the unwind tables and the exported names. NULL if it is no ELF file of
 * our own class.
 */
struct image *image_from_process(int memory, u64 base);

#endif
