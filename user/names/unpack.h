/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PROFRING_NAMES_UNPACK_H
#define PROFRING_NAMES_UNPACK_H

#include <elfutils/libdw.h>

#include "names/image.h"

/* For lines, inlined calls and .debug_frame, but not for variables. NULL if libdw refuses it. */
Dwarf *image_dwarf(struct image *image);

#endif
