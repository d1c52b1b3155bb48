// SPDX-License-Identifier: GPL-2.0
/* Loading the BTF and the DWARF of the running kernel and its modules. */
#include "capture/probes/kernel-debug.h"

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "capture/events/kcore.h"
#include "capture/options/system.h"
#include "capture/probes/arguments.h"
#include "capture/probes/libdw-memory.h"
#include "decode/trace/fields.h"
#include "resolve/elf/image.h"

struct module_btf {
	char *module;
	struct btf *btf;
};

struct kernel_debug {
	/* The kernel's own comes first. */
	VEC(struct module_btf) btfs;
	Dwfl *dwfl;
	/* The one module of kernel_debug_of_build(). */
	Dwfl_Module *build;
	/* The last DWARF whose tables were made. A glob asks for it once for each function. */
	const Dwarf *prepared;
	struct kcore core;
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
	kcore_close(&debug->core);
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

/* A line of modules.dep starts with a module's path, whose name may have dashes for underscores. */
static void add_installed(struct words *paths, const char *name, const char *release)
{
	struct buffer list = {};
	char *rest, *line;

	read_text(&list, "/lib/modules/%s/modules.dep", release);
	for (rest = list.items; (line = strsep(&rest, "\n"));) {
		const char *path = strsep(&line, ":"), *file = basename(path);
		size_t same = 0;

		while (name[same] && name[same] == (file[same] == '-' ? '_' : file[same]))
			same++;
		if (!name[same] && file[same] == '.')
			vec_push(paths, xasprintf("/lib/modules/%s/%s", release, path));
	}
	vec_free(&list);
}

static void add_local(struct words *paths, const char *name)
{
	struct buffer pattern = {};

	buffer_puts(&pattern, "./");
	for (; *name; name++)
		buffer_printf(&pattern, *name == '_' ? "[%c-]" : "%c", *name);
	buffer_puts(&pattern, ".ko");
	find_paths(buffer_text(&pattern), paths);
	vec_free(&pattern);
}

static void list_places(struct words *paths, const char *name, const u8 *id, int size)
{
	struct buffer by_id = {};
	struct utsname system;

	uname(&system);
	buffer_printf(&by_id, "/usr/lib/debug/.build-id/%02x/", *id);
	bytes_text(id + 1, size - 1, &by_id);
	buffer_puts(&by_id, ".debug");
	vec_push(paths, buffer_text(&by_id));
	if (!strcmp(name, "kernel")) {
		vec_push(paths, xasprintf("/usr/lib/debug/boot/vmlinux-%s", system.release));
		vec_push(paths, xasprintf("/usr/lib/debug/lib/modules/%s/vmlinux", system.release));
		vec_push(paths, xasprintf("/lib/modules/%s/build/vmlinux", system.release));
	} else {
		/* A driver's author loads its module from the folder in which it was built. */
		add_local(paths, name);
		add_installed(paths, name, system.release);
	}
}

/* Returns a descriptor of the file of @name that has the build id @running, with its *@elf; or -1. */
static int open_build(const char *name, const u8 *running, int size, Elf **elf)
{
	struct words paths = {};
	int fd = -1;

	if (size > 0)
		list_places(&paths, name, running, size);
	for (size_t i = 0; fd < 0 && i < paths.len; i++) {
		const void *id;

		fd = open_regular(AT_FDCWD, paths.items[i], &(struct stat){});
		*elf = fd < 0 ? NULL : dwelf_elf_begin(fd);
		if (fd < 0 || (*elf && dwelf_elf_gnu_build_id(*elf, &id) == size &&
			       !memcmp(id, running, size)))
			continue;
		elf_end(*elf);
		*elf = NULL;
		close(fd);
		fd = -1;
	}
	words_free(&paths);
	return max(fd, -1);
}

/* libdw's own search would download a kernel from debuginfod, and believe a file of another build. */
static int find_elf(Dwfl_Module *module, void **data __maybe_unused, const char *name,
		    Dwarf_Addr base __maybe_unused, char **found __maybe_unused, Elf **elf)
{
	const u8 *running = NULL;
	GElf_Addr at;
	int size = dwfl_module_build_id(module, &running, &at);

	return open_build(name, running, size, elf);
}

static int no_debug_file(Dwfl_Module *module __maybe_unused, void **data __maybe_unused,
			 const char *name __maybe_unused, Dwarf_Addr base __maybe_unused,
			 const char *file __maybe_unused, const char *link __maybe_unused,
			 GElf_Word crc __maybe_unused, char **path __maybe_unused)
{
	return -1;
}

struct kernel_debug *kernel_debug_of_build(const char *module, const struct build_id *id)
{
	static const Dwfl_Callbacks callbacks = {
		.find_elf = find_elf,
		.find_debuginfo = no_debug_file,
		.section_address = dwfl_offline_section_address,
	};
	struct kernel_debug *debug = kernel_debug_new();
	Elf *elf = NULL;
	int fd;

	libdw_check_room();
	debug->dwfl = dwfl_begin(&callbacks);
	fd = open_build(module, id->bytes, id->size, &elf);
	elf_end(elf);
	/* libdw takes over the descriptor if it succeeds. */
	debug->build = fd < 0 ? NULL : dwfl_report_offline(debug->dwfl, module, module, fd);
	dwfl_report_end(debug->dwfl, NULL, NULL);
	if (debug->build)
		return debug;
	if (fd >= 0)
		close(fd);
	kernel_debug_free(debug);
	return NULL;
}

void kernel_list_build(const struct kernel_debug *debug, struct buffer *text)
{
	const char *module =
		dwfl_module_info(debug->build, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

	for (int i = 0; i < dwfl_module_getsymtab(debug->build); i++) {
		GElf_Addr addr;
		GElf_Sym symbol;
		const char *name =
			dwfl_module_getsym_info(debug->build, i, &symbol, &addr, NULL, NULL, NULL);

		if (name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
			buffer_printf(text, "%llx t %s [%s]\n", (u64)addr, name, module);
	}
	buffer_text(text);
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

static Dwfl_Module *find_module(struct kernel_debug *debug, const char *module)
{
	static const Dwfl_Callbacks callbacks = {
		.find_elf = find_elf,
		.find_debuginfo = no_debug_file,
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
	if (search.found && *module && dwfl_module_build_id(search.found, &id, &at) <= 0)
		report_build_id(search.found, module);
	return search.found;
}

Dwarf *kernel_dwarf(struct kernel_debug *debug, const char *module, Dwarf_Addr *bias)
{
	Dwarf *dwarf;

	*bias = 0;
	libdw_check_room();
	dwarf = dwfl_module_getdwarf(find_module(debug, module), bias);
	if (dwarf != debug->prepared)
		debug->prepared = libdw_make_tables(dwarf);
	return dwarf;
}

/* libdw's own search for a section relocates it, which fails if it uses another module's symbol. */
bool kernel_has_code(Dwarf *dwarf, u64 addr)
{
	Elf *elf = dwarf_getelf(dwarf);
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return false;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *name = gelf_getshdr(section, &header) ?
					   elf_strptr(elf, names, header.sh_name) :
					   NULL;

		if (name && header.sh_flags & SHF_EXECINSTR && header.sh_addr &&
		    addr - header.sh_addr < header.sh_size)
			return !strstr(name, "init.text") && !strstr(name, "exit.text") &&
			       !strstr(name, "altinstr");
	}
	return false;
}

bool kernel_decode(void *context, u64 start, u64 end, struct instructions *code)
{
	const struct kernel_code *kernel = context;
	u64 size = min(end - start, MAX_FUNCTION_SIZE);
	u8 *bytes = xcalloc(size + 1, 1);
	bool whole;

	code->len = 0;
	whole = kcore_read(&kernel->debug->core, bytes, start + kernel->bias, size) &&
		(RETURN_POPS ? decode_x86_64 : decode_arm64)(code, bytes, size, start);
	free(bytes);
	return whole;
}

bool kernel_has_module(const char *module)
{
	char *path = xasprintf("/sys/module/%s", module);
	bool found = !strcmp(module, "vmlinux") || !access(path, F_OK);

	free(path);
	return found;
}
