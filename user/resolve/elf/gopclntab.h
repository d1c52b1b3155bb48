/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The table of functions that Go's runtime needs for itself, and that stripping therefore leaves.
 * The table gives names, lines and frame sizes, by link-time address, to any thread.
 */
#ifndef PROFRING_RESOLVE_ELF_GOPCLNTAB_H
#define PROFRING_RESOLVE_ELF_GOPCLNTAB_H

#include "resolve/elf/frame-rule.h"
#include "resolve/elf/image.h"
#include "resolve/elf/list.h"

struct gopclntab;

/* NULL unless @image, which outlives the table, is from Go 1.16 or later. The caller frees it. */
struct gopclntab *gopclntab_open(const struct image *image);

bool gopclntab_is_since_1_18(const struct gopclntab *table);

/* Adds every function, at its offset in the file. */
void gopclntab_list(const struct gopclntab *table, struct symbol_list *list);

bool gopclntab_line(const struct gopclntab *table, u64 addr, struct source_frame *frame);
bool gopclntab_rule(const struct gopclntab *table, u64 addr, struct frame_rule *rule);

#endif
