// SPDX-License-Identifier: GPL-2.0
/* The bpf() system call, and the layout of the registers that a probe's program is given. */
#include "capture/probes/bpf.h"

#include <errno.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

int register_offset(const char *name, size_t len)
{
#ifdef __aarch64__
	static const char *const names[] = {
		"%x0",	"%x1",	"%x2",	"%x3",	"%x4",	"%x5",	"%x6",	   "%x7",  "%x8",
		"%x9",	"%x10", "%x11", "%x12", "%x13", "%x14", "%x15",	   "%x16", "%x17",
		"%x18", "%x19", "%x20", "%x21", "%x22", "%x23", "%x24",	   "%x25", "%x26",
		"%x27", "%x28", "%x29", "%x30", "%sp",	"%pc",	"%pstate",
	};

	if (len == strlen("%lr") && !strncmp(name, "%lr", len))
		return 8 * 30;
#else
	static const char *const names[] = {
		"%r15", "%r14",	    "%r13", "%r12", "%bp",    "%bx", "%r11",
		"%r10", "%r9",	    "%r8",  "%ax",  "%cx",    "%dx", "%si",
		"%di",	"%orig_ax", "%ip",  "%cs",  "%flags", "%sp", "%ss",
	};
#endif

	for (int i = 0; i < (int)ARRAY_SIZE(names); i++) {
		if (strlen(names[i]) == len && !strncmp(name, names[i], len))
			return 8 * i;
	}
	return -1;
}

int bpf_command(enum bpf_cmd command, union bpf_attr *attr)
{
	int ret = (int)syscall(SYS_bpf, command, attr, sizeof(*attr));

	return ret < 0 ? -errno : ret;
}

/* Before Linux 5.11, BPF's memory counts as locked, even for root. */
static int create(enum bpf_cmd command, union bpf_attr *attr)
{
	struct rlimit locked;
	int ret;

	getrlimit(RLIMIT_MEMLOCK, &locked);
	setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY });
	ret = bpf_command(command, attr);
	setrlimit(RLIMIT_MEMLOCK, &locked);
	return ret;
}

int bpf_new_map(enum bpf_map_type type, u32 key_size, u32 value_size, u32 entries, u32 flags)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.map_type = type;
	attr.key_size = key_size;
	attr.value_size = value_size;
	attr.max_entries = entries;
	attr.map_flags = flags;
	return create(BPF_MAP_CREATE, &attr);
}

int bpf_new_program(const struct assembly *assembly, const char *name, u32 flags)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = BPF_PROG_TYPE_KPROBE;
	attr.insns = (uintptr_t)assembly->code.items;
	attr.insn_cnt = assembly->code.len;
	attr.license = (uintptr_t) "GPL";
	attr.prog_flags = flags;
	snprintf(attr.prog_name, sizeof(attr.prog_name), "%s", name);
	return assembly->too_long ? -E2BIG : create(BPF_PROG_LOAD, &attr);
}

int bpf_get_info(int fd, void *info, size_t size)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.info.bpf_fd = fd;
	attr.info.info_len = size;
	attr.info.info = (uintptr_t)info;
	return bpf_command(BPF_OBJ_GET_INFO_BY_FD, &attr);
}

u64 bpf_misses(int program)
{
	/* Older headers end struct bpf_prog_info before recursion_misses, which follows run_cnt. */
	u64 info[offsetof(struct bpf_prog_info, run_cnt) / sizeof(u64) + 2] = {};

	bpf_get_info(program, info, sizeof(info));
	return info[ARRAY_SIZE(info) - 1];
}
