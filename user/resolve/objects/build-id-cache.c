// SPDX-License-Identifier: GPL-2.0
#include "resolve/objects/build-id-cache.h"

#include <unistd.h>

#include "base/reader.h"
#include "resolve/elf/identify.h"

#define MAX_COPIED_SIZE (32UL << 20)

static char *cache_folder(const char *symfs)
{
	const char *chosen = getenv("PERF_BUILDID_DIR"), *home = symfs ?: getenv("HOME");

	if (!symfs && chosen && *chosen)
		return xstrdup(chosen);
	return home && *home ? xasprintf("%s/.debug", home) : NULL;
}

char *cache_path(const char *symfs, const struct build_id *id, const char *file)
{
	struct build_id_text text = build_id_text(id);
	char *folder = id->size ? cache_folder(symfs) : NULL, *path;

	if (!folder)
		return NULL;
	path = xasprintf("%s/.build-id/%.2s/%s/%s", folder, text.hex, text.hex + 2, file);
	free(folder);
	return path;
}

/* Makes the folders that lead to @path. A failure shows when it is written. */
static void make_parents(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = 0;
		mkdir(path, 0755);
		*slash = '/';
	}
}

/* Makes sure that the entry of @id exists, wherever its link leads. */
static int make_entry(const char *recorded_path, const struct build_id *id)
{
	char *folder = cache_folder(NULL), *link = cache_path(NULL, id, ""), *entry;
	struct build_id_text text = build_id_text(id);
	int ret = 0;

	if (!folder || !link) {
		ret = -ENOENT;
	} else if (access(link, F_OK)) {
		recorded_path += recorded_path[0] == '/';
		entry = xasprintf("%s/%s/%s/", folder, recorded_path, text.hex);
		make_parents(entry);
		free(entry);
		link[strlen(link) - 1] = 0;
		make_parents(link);
		entry = xasprintf("../../%s/%s", recorded_path, text.hex);
		unlink(link);
		if (symlink(entry, link) && errno != EEXIST)
			ret = -errno;
		free(entry);
	}
	free(link);
	free(folder);
	return ret;
}

/* Whole or not at all, and for its owner alone: what is copied may be private. */
static int copy_to(const char *path, struct reader *from)
{
	char *temporary = xasprintf("%s.XXXXXX", path);
	int fd = mkstemp(temporary), ret = fd < 0 ? -errno : 0;

	while (!ret && reader_peek(from) != READER_END) {
		ssize_t done = TEMP_FAILURE_RETRY(write(fd, from->next, from->end - from->next));

		if (done < 0)
			ret = -errno;
		else
			from->next += done;
	}
	if (fd >= 0) {
		ret = ret ?: -from->error;
		if ((close(fd) || (!ret && rename(temporary, path))) && !ret)
			ret = -errno;
		if (ret)
			unlink(temporary);
	}
	free(temporary);
	return ret;
}

static bool holds_build(const char *path, const struct build_id *id)
{
	struct image *image = image_open(path);
	bool same = image && build_id_equal(&image->build_id, id);

	image_close(image);
	return same;
}

/*
 * A hard link costs nothing, but changes with a file that is written over. Packages replace their
 * files instead, so those are linked, as are files that would be slow to copy.
 */
static bool link_image(const char *original, const char *path, const struct image *image)
{
	if (strncmp(original, "/usr/", 5) != 0 && image->size <= MAX_COPIED_SIZE)
		return false;
	unlink(path);
	return !link(original, path) && holds_build(path, &image->build_id);
}

int cache_add_image(const char *recorded_path, const char *file, const struct image *image)
{
	char *path = cache_path(NULL, &image->build_id, file);
	struct reader contents;
	int ret = 0;

	if (!path)
		return -ENOENT;
	reader_init_memory(&contents, image->data, image->size);
	if (!holds_build(path, &image->build_id)) {
		ret = make_entry(recorded_path, &image->build_id);
		if (!ret && !(image->path && link_image(image->path, path, image)))
			ret = copy_to(path, &contents);
	}
	free(path);
	return ret;
}

static bool shows_addresses(const char *path)
{
	struct reader reader;
	u64 addr = 0;

	if (reader_open(&reader, path))
		return false;
	/* Per-CPU variables may come first, from address 0. */
	for (int line = 0; !addr && line < 64 && reader_hex(&reader, &addr); line++)
		reader_line(&reader, NULL);
	reader_close(&reader);
	return addr;
}

int cache_add_kallsyms(const struct build_id *id)
{
	char *path = cache_path(NULL, id, "kallsyms");
	struct reader contents;
	int ret = 0;

	if (!path)
		return -ENOENT;
	if (!shows_addresses(path) && shows_addresses("/proc/kallsyms")) {
		ret = make_entry("[kernel.kallsyms]", id);
		ret = ret ?: reader_open(&contents, "/proc/kallsyms");
		if (!ret) {
			ret = copy_to(path, &contents);
			reader_close(&contents);
		}
	}
	free(path);
	return ret;
}
