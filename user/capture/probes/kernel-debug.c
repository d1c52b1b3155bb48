// SPDX-License-Identifier: GPL-2.0
/* Loading the BTF and the DWARF of the running kernel and its modules. */
#include "capture/probes/kernel-debug.h"

#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <unistd.h>

#include "capture/options/system.h"

struct module_btf {
	char *module;
	struct btf *btf;
};

struct kernel_debug {
	/* The kernel's own comes first. */
	VEC(struct module_btf) btfs;
	Dwfl *dwfl;
};

struct kernel_debug *kernel_debug_new(void)
{
	return xcalloc(1, sizeof(struct kernel_debug));
}

void kernel_debug_free(struct kernel_debug *debug)
{
	if (!debug)
		return;
	while (debug->btfs.len--) {
		btf_free(debug->btfs.items[debug->btfs.len].btf);
		free(debug->btfs.items[debug->btfs.len].module);
	}
	vec_free(&debug->btfs);
	dwfl_end(debug->dwfl);
	free(debug);
}

const struct btf *kernel_btf(struct kernel_debug *debug, const char *module)
{
	const struct btf *base;

	if (!debug->btfs.len)
		vec_push(&debug->btfs, { xstrdup(""), btf_load("vmlinux", NULL) });
	vec_for_each(known, &debug->btfs) {
		if (!strcmp(known->module, module))
			return known->btf;
	}
	base = debug->btfs.items->btf;
	vec_push(&debug->btfs, { xstrdup(module), base ? btf_load(module, base) : NULL });
	return vec_last(&debug->btfs)->btf;
}

/* A driver's author runs its module from the folder in which it was built. */
static int find_elf(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
		    char **path, Elf **elf)
{
	char *here = xasprintf("%s.ko", name);
	int fd = open(here, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd >= 0) {
		*path = here;
		return fd;
	}
	free(here);
	return dwfl_linux_kernel_find_elf(module, data, name, base, path, elf);
}

/* The kernel lists no section that is empty, or that it has not loaded. */
static int section_address(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			   const char *section, GElf_Word index, const GElf_Shdr *header,
			   Dwarf_Addr *addr)
{
	if (dwfl_linux_kernel_module_section_address(module, data, name, base, section, index,
						     header, addr))
		*addr = (Dwarf_Addr)-1;
	return DWARF_CB_OK;
}

struct module_search {
	const char *name;
	Dwfl_Module *found;
};

static int match_module(Dwfl_Module *module, void **data __maybe_unused, const char *name,
			Dwarf_Addr base __maybe_unused, void *context)
{
	struct module_search *search = context;

	if (strcmp(name, search->name) != 0)
		return DWARF_CB_OK;
	search->found = module;
	return DWARF_CB_ABORT;
}

/* libdw takes a module's build id only from within its code, where Linux 6.4 no longer puts it. */
static void report_build_id(Dwfl_Module *module, const char *name)
{
	size_t header = sizeof(Elf64_Nhdr) + sizeof(ELF_NOTE_GNU);
	struct buffer note = {};

	read_text(&note, "/sys/module/%s/notes/.note.gnu.build-id", name);
	if (note.len > header)
		dwfl_module_report_build_id(module, (u8 *)note.items + header, note.len - header,
					    0);
	vec_free(&note);
}

/* A file is only believed if it has the build id of what is running, which libdw checks. */
static Dwfl_Module *find_module(struct kernel_debug *debug, const char *module)
{
	static const Dwfl_Callbacks callbacks = {
		.find_elf = find_elf,
		.find_debuginfo = dwfl_build_id_find_debuginfo,
		.section_address = section_address,
	};
	struct module_search search = { *module ? module : "kernel", NULL };
	const u8 *id;
	GElf_Addr at;

	if (!debug->dwfl) {
		debug->dwfl = dwfl_begin(&callbacks);
		dwfl_linux_kernel_report_kernel(debug->dwfl);
		dwfl_linux_kernel_report_modules(debug->dwfl);
		dwfl_report_end(debug->dwfl, NULL, NULL);
	}
	dwfl_getmodules(debug->dwfl, match_module, &search, 0);
	if (search.found && dwfl_module_build_id(search.found, &id, &at) <= 0)
		report_build_id(search.found, module);
	return dwfl_module_build_id(search.found, &id, &at) > 0 ? search.found : NULL;
}

Dwarf *kernel_dwarf(struct kernel_debug *debug, const char *module, Dwarf_Addr *bias)
{
	*bias = 0;
	return dwfl_module_getdwarf(find_module(debug, module), bias);
}

bool kernel_has_code(struct kernel_debug *debug, const char *module, u64 addr)
{
	Dwarf_Addr offset = addr, bias;
	Dwfl_Module *found = find_module(debug, module);
	Elf_Scn *section = dwfl_module_address_section(found, &offset, &bias);
	Elf *elf = dwfl_module_getelf(found, &bias);
	GElf_Shdr header;
	size_t names;

	return section && gelf_getshdr(section, &header) && !elf_getshdrstrndx(elf, &names) &&
	       !strncmp(elf_strptr(elf, names, header.sh_name) ?: "", ".text", 5);
}

bool kernel_has_module(const char *module)
{
	char *path = xasprintf("/sys/module/%s", module);
	bool found = !strcmp(module, "vmlinux") || !access(path, F_OK);

	free(path);
	return found;
}
