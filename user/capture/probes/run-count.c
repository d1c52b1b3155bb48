// SPDX-License-Identifier: GPL-2.0
#include "capture/probes/run-count.h"

#include "base/parse.h"
#include "capture/probes/bpf.h"

int run_count_load(int *map)
{
	struct assembly out = {};
	int ret;

	*map = bpf_new_map(BPF_MAP_TYPE_PERCPU_ARRAY, sizeof(u32), sizeof(u64), 1, 0);
	if (*map < 0)
		return *map;
	set(&out, BPF_REG_0, 0);
	store(&out, -(int)sizeof(u64), BPF_REG_0);
	set_wide(&out, BPF_REG_1, BPF_PSEUDO_MAP_FD, *map);
	set_sum(&out, BPF_REG_2, STACK, -(int)sizeof(u64));
	call(&out, BPF_FUNC_map_lookup_elem);
	finish_unless(&out, BPF_JNE, BPF_REG_0, 0, true);
	load(&out, BPF_REG_1, BPF_REG_0, 0);
	operate(&out, BPF_ADD, BPF_REG_1, 1);
	emit(&out, BPF_STX | BPF_MEM | BPF_DW, BPF_REG_0, BPF_REG_1, 0, 0);
	finish(&out, true);
	ret = bpf_new_program(&out, "profring_count", 0);
	vec_free(&out.code);
	return ret;
}

u64 run_count_read(int map)
{
	u64 *counts = xcalloc(MAX_CPUS, sizeof(*counts)), sum = 0;
	union bpf_attr attr;
	u32 key = 0;

	memset(&attr, 0, sizeof(attr));
	attr.map_fd = map;
	attr.key = (uintptr_t)&key;
	attr.value = (uintptr_t)counts;
	bpf_command(BPF_MAP_LOOKUP_ELEM, &attr);
	for (u32 cpu = 0; cpu < MAX_CPUS; cpu++)
		sum += counts[cpu];
	free(counts);
	return sum;
}
