/* SPDX-License-Identifier: GPL-2.0 */
/* perf's words for the parts of a sample's data_src. */
#ifndef PROFRING_ANALYSIS_COUNT_MEM_NAMES_H
#define PROFRING_ANALYSIS_COUNT_MEM_NAMES_H

#include "base/buffer.h"

void mem_level_text(struct buffer *out, u64 data_src);
void mem_tlb_text(struct buffer *out, u64 data_src);
void mem_snoop_text(struct buffer *out, u64 data_src);
void mem_lock_text(struct buffer *out, u64 data_src);
void mem_blocked_text(struct buffer *out, u64 data_src);

#endif
