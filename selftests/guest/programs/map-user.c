// SPDX-License-Identifier: GPL-2.0
/* Updates a BPF map 50 times. The kernel runs no probe's BPF program within such an update. */
#include <linux/bpf.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void)
{
	static union bpf_attr create, update;
	static int word;

	create.map_type = BPF_MAP_TYPE_HASH;
	create.key_size = create.value_size = sizeof(word);
	create.max_entries = 1;
	update.map_fd = syscall(SYS_bpf, BPF_MAP_CREATE, &create, sizeof(create));
	update.key = update.value = (uintptr_t)&word;
	for (int i = 0; i < 50; i++) {
		if (syscall(SYS_bpf, BPF_MAP_UPDATE_ELEM, &update, sizeof(update)))
			return 1;
	}
	return 0;
}
