// SPDX-License-Identifier: GPL-2.0
#include "capture/probes/functions.h"

#include <fcntl.h>
#include <unistd.h>

#include "resolve/elf/demangle.h"
#include "resolve/elf/image.h"
#include "resolve/objects/locate.h"

#ifdef __aarch64__
#define NATIVE_MACHINE EM_AARCH64
#else
#define NATIVE_MACHINE EM_X86_64
#endif

/* The real path of @name as a shell would find it, or NULL with errno set. */
static char *find_file(const char *name)
{
	const char *folders = strchr(name, '/') ? NULL : getenv("PATH");
	char *path = realpath(name, NULL);

	while (!path && folders && *folders) {
		size_t len = strcspn(folders, ":");
		char *candidate = xasprintf("%.*s/%s", (int)len, folders, name);

		path = realpath(candidate, NULL);
		free(candidate);
		folders += len + !!folders[len];
	}
	return path;
}

/* Both a path and a C++ name may hold colons, so PATH is the shortest part that names a file. */
static char *split(const char *text, const char **function)
{
	char *path = NULL;

	for (const char *colon = text; !path && (colon = strchr(colon, ':')); colon++) {
		char *name = xstrndup(text, colon - text);

		path = find_file(name);
		free(name);
		*function = colon + 1;
	}
	return path;
}

/* A symbol may be "name@VERSION", and a C++ or Rust function goes by its demangled name too. */
static bool is_named(const char *symbol, const char *name)
{
	size_t len = strcspn(symbol, "@");
	char *demangled;
	bool same;

	if (!strncmp(symbol, name, len) && !name[len])
		return true;
	if (*symbol != '_')
		return false;
	demangled = demangle(symbol);
	same = !strcmp(demangled, name) && !strstr(symbol, ".cold");
	free(demangled);
	return same;
}

static void add_offset(struct functions *found, u64 offset)
{
	vec_for_each(known, &found->offsets) {
		if (*known == offset)
			return;
	}
	vec_push(&found->offsets, offset);
}

/* Searches one symbol table of @image, which is @binary or its debug file. True for an IFUNC. */
static bool search(struct functions *found, const struct image *binary, const struct image *image,
		   u32 type)
{
	const struct section *table = image ? image_section_of_type(image, type) : NULL;
	Elf_Data *data = table ? image_data(image, table) : NULL;
	bool indirect = false;
	GElf_Sym symbol;

	if (!data || table->link >= image->sections.len ||
	    !image_data(image, &image->sections.items[table->link]))
		return false;
	for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(image->elf, table->link, symbol.st_name);
		int kind = GELF_ST_TYPE(symbol.st_info);

		if ((kind != STT_FUNC && kind != STT_GNU_IFUNC) || symbol.st_shndx == SHN_UNDEF ||
		    !name || !is_named(name, found->name))
			continue;
		indirect |= kind == STT_GNU_IFUNC;
		add_offset(found, image_offset(binary, symbol.st_value));
	}
	return indirect;
}

static int search_file(struct functions *found, const char *what, const char *path,
		       const struct image *binary, struct error *err)
{
	bool indirect = search(found, binary, binary, SHT_SYMTAB);

	indirect |= search(found, binary, binary, SHT_DYNSYM);
	if (!found->offsets.len) {
		struct image *debug = locate_debug_under("", path, binary);

		indirect = search(found, binary, debug, SHT_SYMTAB);
		image_close(debug);
	}
	if (indirect)
		return error_set(
			err, EOPNOTSUPP,
			"%s: that symbol is an IFUNC, which only chooses the code to run; probe the function that a profile shows in its place",
			what);
	if (!found->offsets.len)
		return error_set(
			err, ENOENT,
			"%s: %s defines no function '%s'; it may be inlined, stripped or in a library",
			what, path, found->name);
	found->fd = open(path, O_PATH | O_CLOEXEC);
	return found->fd < 0 ? error_set(err, errno, "%s: cannot open %s: %m", what, path) : 0;
}

int functions_find(struct functions *found, const char *what, const char *text, struct error *err)
{
	struct image *binary;
	char *path;
	int ret;

	*found = (struct functions){ .fd = -1 };
	if (!strchr(text, ':') || *text == ':' || text[strlen(text) - 1] == ':')
		return error_set(err, EUSAGE, "-e takes %.*sPATH:FUNCTION, not '%s'",
				 (int)(text - what), what, what);
	path = split(text, &found->name);
	if (!path)
		return error_set(err, ENOENT, "%s: cannot find the file %.*s", what,
				 (int)strcspn(text, ":"), text);
	binary = image_open(path);
	if (!binary)
		ret = error_set(err, errno, "%s: cannot read %s as an ELF file: %m", what, path);
	else if (binary->machine != NATIVE_MACHINE || binary->type == ET_REL)
		ret = error_set(err, ENOEXEC,
				"%s: %s is no 64-bit program or library of this machine", what,
				path);
	else
		ret = search_file(found, what, path, binary, err);
	image_close(binary);
	free(path);
	if (ret)
		functions_free(found);
	return ret;
}

void functions_free(struct functions *found)
{
	if (found->fd >= 0)
		close(found->fd);
	vec_free(&found->offsets);
}
