// SPDX-License-Identifier: GPL-2.0
/* perf's words for where a memory access found its data. */
#include "analysis/count/mem-names.h"

#include <linux/perf_event.h>

/* Appends the name of each set bit that has one, or "N/A" if that leaves nothing. */
static void name_bits(struct buffer *out, u64 bits, const char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (bits >> i & 1 && names[i])
			buffer_printf(out, "%s%s", out->len ? " or " : "", names[i]);
	}
	if (!out->len)
		buffer_puts(out, "N/A");
}

static void name_outcome(struct buffer *out, bool hit, bool miss)
{
	buffer_puts(out, hit ? " hit" : miss ? " miss" : "");
}

void mem_level_text(struct buffer *out, u64 data_src)
{
	/* The older field, a bit for each level. The newer one, a number, wins where it is set. */
	static const char *const bits[] = {
		[3] = "L1",
		"LFB/MAB",
		"L2",
		"L3",
		"Local RAM",
		"Remote RAM (1 hop)",
		"Remote RAM (2 hops)",
		"Remote Cache (1 hop)",
		"Remote Cache (2 hops)",
		"I/O",
		"Uncached",
	};
	static const char *const numbers[16] = {
		[1] = "L1",	     "L2",	"L3",	    "L4",   "L2 MHB",
		"Memory-side Cache", "L0",	"Uncached", "CXL",  "I/O",
		"Any cache",	     "LFB/MAB", "RAM",	    "PMEM",
	};
	static const char *const hops[8] = {
		[1] = "core, same node",
		"node, same socket",
		"socket, same board",
		"board",
	};
	union perf_mem_data_src source = { .val = data_src };
	const char *distance = hops[data_src >> PERF_MEM_HOPS_SHIFT & 7];

	if (numbers[source.mem_lvl_num]) {
		buffer_puts(out, source.mem_remote ? "Remote " : "");
		if (distance)
			buffer_printf(out, "%s ", distance);
		buffer_puts(out, numbers[source.mem_lvl_num]);
	} else {
		name_bits(out, source.mem_lvl, bits, ARRAY_SIZE(bits));
		if (source.mem_lvl < PERF_MEM_LVL_L1)
			return;
	}
	name_outcome(out, source.mem_lvl & PERF_MEM_LVL_HIT, source.mem_lvl & PERF_MEM_LVL_MISS);
}

void mem_tlb_text(struct buffer *out, u64 data_src)
{
	static const char *const bits[] = { "N/A", [3] = "L1", "L2", "Walker", "Fault" };
	union perf_mem_data_src source = { .val = data_src };

	name_bits(out, source.mem_dtlb, bits, ARRAY_SIZE(bits));
	name_outcome(out, source.mem_dtlb & PERF_MEM_TLB_HIT, false);
	name_outcome(out, false, source.mem_dtlb & PERF_MEM_TLB_MISS);
}

void mem_snoop_text(struct buffer *out, u64 data_src)
{
	static const char *const bits[] = { "N/A", "None", "Hit", "Miss", "HitM", "Fwd", "Peer" };
	union perf_mem_data_src source = { .val = data_src };

	name_bits(out, source.mem_snoop | source.mem_snoopx << 5, bits, ARRAY_SIZE(bits));
}

void mem_lock_text(struct buffer *out, u64 data_src)
{
	union perf_mem_data_src source = { .val = data_src };

	if (source.mem_lock & PERF_MEM_LOCK_NA)
		buffer_puts(out, "N/A");
	else
		buffer_puts(out, source.mem_lock & PERF_MEM_LOCK_LOCKED ? "Yes" : "No");
}

void mem_blocked_text(struct buffer *out, u64 data_src)
{
	static const char *const bits[] = { NULL, "Data", "Addr" };
	u64 blocked = data_src >> PERF_MEM_BLK_SHIFT & 7;

	name_bits(out, blocked & PERF_MEM_BLK_NA ? 0 : blocked, bits, ARRAY_SIZE(bits));
}
