// SPDX-License-Identifier: GPL-2.0
#include "capture/events/kcore.h"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

static bool kcore_open(struct kcore *core)
{
	core->fd = open("/proc/kcore", O_RDONLY | O_CLOEXEC);
	if (core->fd < 0)
		return false;
	elf_version(EV_CURRENT);
	core->elf = elf_begin(core->fd, ELF_C_READ, NULL);
	if (!core->elf)
		close(core->fd);
	return core->elf;
}

bool kcore_read(struct kcore *core, void *to, u64 addr, size_t size)
{
	GElf_Phdr segment;

	if (!core->elf && !kcore_open(core))
		return false;
	for (int i = 0; gelf_getphdr(core->elf, i, &segment); i++) {
		u64 within = addr - segment.p_vaddr;

		if (segment.p_type == PT_LOAD && within < segment.p_memsz)
			return pread(core->fd, to, size, (off_t)(segment.p_offset + within)) ==
			       (ssize_t)size;
	}
	return false;
}

void kcore_close(struct kcore *core)
{
	if (!core->elf)
		return;
	elf_end(core->elf);
	close(core->fd);
}
