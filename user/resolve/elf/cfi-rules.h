/* SPDX-License-Identifier: GPL-2.0 */
/* Unwind rules, from call frame information. */
#ifndef PROFRING_RESOLVE_ELF_CFI_RULES_H
#define PROFRING_RESOLVE_ELF_CFI_RULES_H

#include "resolve/elf/cfi.h"

/* For a link-time address. False if @table has no rule there, or a malformed one. */
bool cfi_rule(const struct cfi_table *table, u64 addr, struct frame_rule *rule);

/* For the return from a signal handler, which arm64's vdso leaves with no CFI of use. */
bool arm64_signal_rule(const struct image *image, u64 addr, struct frame_rule *rule);

#endif
