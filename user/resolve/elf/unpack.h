/* SPDX-License-Identifier: GPL-2.0 */
/* The debug sections of an image, unpacked and handed to libdw. */
#ifndef PROFRING_RESOLVE_ELF_UNPACK_H
#define PROFRING_RESOLVE_ELF_UNPACK_H

#include <elfutils/libdw.h>

#include "resolve/elf/image.h"

/* Unpacks the compressed sections whose names begin with @prefix. */
void image_unpack(struct image *image, const char *prefix);

/* libdw crashes if one of its hash tables cannot be allocated, so we run out of memory first. */
void libdw_make_room(void);

/* Returns @dwarf, which may be NULL. Left to itself, libdw exits when memory runs out. */
Dwarf *dwarf_checked(Dwarf *dwarf);

/*
 * For lines and inlined calls, but not for variables. NULL if libdw refuses it.
 * Unless it is NULL, @left is a section that the caller will load part by part.
 */
Dwarf *image_dwarf(struct image *image, const struct section *left);

#endif
