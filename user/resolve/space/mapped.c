// SPDX-License-Identifier: GPL-2.0
/* Making a map and its object from an MMAP or KSYMBOL record. */
#include "resolve/space/mapped.h"

#include <sys/mman.h>

#define KERNEL_NAME "[kernel.kallsyms]"

static bool begins(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

/* The ".ko" of a module's file name, which a compressor's suffix may follow, or NULL. */
static const char *module_suffix(const char *name)
{
	static const char *const suffixes[] = { ".ko", ".ko.gz", ".ko.xz", ".ko.zst" };
	size_t len = strlen(name);

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		size_t suffix_len = strlen(suffixes[i]);

		if (len > suffix_len && !strcmp(name + len - suffix_len, suffixes[i]))
			return name + len - suffix_len;
	}
	return NULL;
}

bool is_kernel_image(const char *path)
{
	return begins(path, "[kernel.kallsyms");
}

static void index_build_ids(struct mapper *mapper)
{
	while (mapper->nr_files < mapper->recording->files.len) {
		const struct file_id *file = &mapper->recording->files.items[mapper->nr_files++];
		const char *path = strings_add(&mapper->paths, file->path);

		table_add(&mapper->ids, &path)->build_id = file->build_id;
		if (file->cpumode == PERF_RECORD_MISC_KERNEL && !mapper->kernel_path &&
		    (is_kernel_image(path) ||
		     (path[0] != '[' && !module_suffix(path) && !begins(path, "bpf_"))))
			mapper->kernel_path = path;
	}
}

static bool place(const struct mmap_record *mmap, struct object *object, struct map *map)
{
	*map = (struct map){ .start = mmap->start,
			     .object = object,
			     .executable = mmap->prot & PROT_EXEC };
	if (__builtin_add_overflow(mmap->start, mmap->len, &map->end))
		map->end = U64_MAX;
	if (object->desc.kind == OBJECT_FILE)
		map->shift = mmap->offset - mmap->start;
	else if (object->desc.kind == OBJECT_VDSO)
		map->shift = -mmap->start;
	return map->start < map->end;
}

/* @listed_as is the object's path in the recording's build-id table. */
static bool finish(struct mapper *mapper, const struct mmap_record *mmap, struct object_desc *desc,
		   const char *listed_as, struct map *map)
{
	const struct path_id *listed = table_find(&mapper->ids, &listed_as);

	desc->build_id = mmap->build_id.size || !listed ? mmap->build_id : listed->build_id;
	return place(mmap, objects_add(mapper->objects, desc), map);
}

static bool holds_jit_code(struct mapper *mapper, const struct mmap_record *mmap,
			   const struct object_desc *file)
{
	enum jit_memory memory = mapping_jit_memory(mmap, mmap->path);

	return mmap->prot & PROT_EXEC && memory &&
	       (memory == JIT_MEMORY || !objects_have_file(mapper->objects, file));
}

/* A 64-bit kernel has a second vdso for 32-bit programs, with a build id of its own. */
static const char *vdso_listed_as(struct mapper *mapper, const char *path)
{
	const char *arch = mapper->recording->host.arch;

	return strings_add(&mapper->paths, !arch || strstr(arch, "64") ? path : "[vdso]");
}

static bool map_new_user(struct mapper *mapper, const struct mmap_record *mmap, bool vdso32,
			 u64 time, struct map *map)
{
	struct object_desc desc = { .kind = OBJECT_FILE,
				    .path = mmap->path,
				    .name = base_name(mmap->path),
				    .major = mmap->major,
				    .minor = mmap->minor,
				    .inode = mmap->inode };
	bool anonymous = path_is_anonymous(mmap->path);

	index_build_ids(mapper);
	if (holds_jit_code(mapper, mmap, &desc))
		return place(
			mmap,
			objects_add_jit(mapper->objects, mmap, anonymous ? NULL : desc.name, time),
			map);
	if (anonymous) {
		desc = (struct object_desc){ .kind = OBJECT_DATA,
					     .path = desc.path,
					     .name = desc.name };
	} else if (!strcmp(mmap->path, "[vdso]")) {
		desc = (struct object_desc){ .kind = OBJECT_VDSO,
					     .path = vdso32 ? "[vdso32]" : mmap->path,
					     .name = desc.name };
		return finish(mapper, mmap, &desc, vdso_listed_as(mapper, desc.path), map);
	}
	return finish(mapper, mmap, &desc, mmap->path, map);
}

bool map_user(struct mapper *mapper, const struct mmap_record *mmap, u64 time,
	      struct object **known, struct map *map)
{
	bool vdso32 = mapping_is_vdso32(mmap, mmap->path), wanted;

	if (*known && !vdso32)
		return place(mmap, *known, map);
	wanted = map_new_user(mapper, mmap, vdso32, time, map);
	/* The other kinds depend on the process. */
	if (!vdso32 &&
	    (map->object->desc.kind == OBJECT_FILE || map->object->desc.kind == OBJECT_VDSO))
		*known = map->object;
	return wanted;
}

static bool map_image(struct mapper *mapper, const struct mmap_record *mmap, struct map *map)
{
	struct object_desc desc = { .kind = OBJECT_KERNEL,
				    .path = mmap->path,
				    .name = KERNEL_NAME,
				    .anchor = mmap->offset };
	struct mmap_record whole = *mmap;

	if (mapper->kernel_path && strstr(mapper->kernel_path, "vmlinux"))
		desc.name = "[kernel.vmlinux]";
	/* As kptr_restrict leaves it. */
	if (!whole.start && !whole.len)
		whole.len = U64_MAX;
	return finish(mapper, &whole, &desc, mapper->kernel_path, map);
}

bool map_kernel(struct mapper *mapper, const struct mmap_record *mmap, struct map *map)
{
	struct object_desc desc = { .kind = OBJECT_MODULE,
				    .path = mmap->path,
				    .anchor = mmap->start };
	const char *file = base_name(mmap->path), *suffix = module_suffix(file);
	char *name;
	bool wanted;

	index_build_ids(mapper);
	if (is_kernel_image(mmap->path))
		return map_image(mapper, mmap, map);
	if (mmap->path[0] != '/' && mmap->path[0] != '[')
		return false;

	name = suffix ? xasprintf("[%.*s]", (int)(suffix - file), file) : xstrdup(file);
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	desc.name = name;
	wanted = finish(mapper, mmap, &desc, mmap->path, map);
	free(name);
	return wanted;
}

bool map_ksymbol(struct mapper *mapper, const struct mmap_record *mmap, struct map *map)
{
	struct object_desc desc = { .kind = OBJECT_MODULE,
				    .path = mmap->path,
				    .name = mmap->path,
				    .anchor = mmap->start,
				    .size = mmap->len };
	const char *module = strstr(mmap->path, " [");

	/* The black box names a module's function as "function [module]". */
	if (module)
		desc.name = module + 1;
	return finish(mapper, mmap, &desc, NULL, map);
}

void mapper_free(struct mapper *mapper)
{
	table_free(&mapper->ids);
	strings_free(&mapper->paths);
}
