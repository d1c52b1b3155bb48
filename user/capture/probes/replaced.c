// SPDX-License-Identifier: GPL-2.0
#include "capture/probes/replaced.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "resolve/elf/identify.h"

/* The lease is polled. Its signal is one that does no harm until it has been turned off. */
static int take_lease(const struct program *program)
{
	char *link = xasprintf("/proc/self/fd/%d", program->fd);
	int fd = open(link, O_RDONLY | O_CLOEXEC);

	free(link);
	if (fd < 0 || (!fcntl(fd, F_SETSIG, SIGURG) && !fcntl(fd, F_SETLEASE, F_RDLCK) &&
		       !fcntl(fd, F_SETOWN, 0)))
		return fd;
	close(fd);
	return -1;
}

static bool is_at(const struct probed_file *file, const char *path, struct stat *now)
{
	return !stat(path, now) && now->st_ino == file->inode && now->st_dev == file->device;
}

void probed_files_add_program(struct probed_files *files, const struct program *program,
			      size_t first_event, size_t end_event)
{
	const struct stat *info = &program->image->file;
	struct probed_file *file;

	if (!program->probed)
		return;
	vec_push(files, { .path = xasprintf("%s%s", program->root, program->path),
			  .build_id = program->image->build_id,
			  .device = info->st_dev,
			  .inode = info->st_ino,
			  .lease = -1,
			  .first_event = first_event,
			  .end_event = end_event,
			  .modified = info->st_mtim,
			  .searched = program->searched });
	file = vec_last(files);
	file->named = program->named ? xstrdup(program->named) : NULL;
	file->lease = take_lease(program);
	if (!is_at(file, file->path, &(struct stat){}))
		file->inode = 0;
}

bool probed_file_is_written(const struct probed_file *file)
{
	struct stat now;

	if (file->lease >= 0)
		return fcntl(file->lease, F_GETLEASE) == F_UNLCK;
	return !file->module && !file->released && is_at(file, file->path, &now) &&
	       memcmp(&now.st_mtim, &file->modified, sizeof(now.st_mtim)) != 0;
}

/* A child of fork() may have the descriptor too. */
void probed_file_release(struct probed_file *file)
{
	if (file->lease >= 0) {
		fcntl(file->lease, F_SETLEASE, F_UNLCK);
		close(file->lease);
	}
	file->lease = -1;
	file->released = true;
}

static void add_module(struct probed_files *files, const char *module)
{
	struct probed_file added = { xasprintf("/sys/module/%s", module), .lease = -1,
				     .module = true };
	struct stat now = {};

	vec_for_each(file, files) {
		if (!strcmp(file->path, added.path)) {
			free(added.path);
			return;
		}
	}
	stat(added.path, &now);
	added.device = now.st_dev;
	added.inode = now.st_ino;
	vec_push(files, added);
}

void probed_files_add_modules(struct probed_files *files, const struct placement *placement)
{
	vec_for_each(module, &placement->modules)
		add_module(files, *module);
}

void probed_files_see_mapping(struct probed_files *files, const struct mmap_record *mmap,
			      struct warnings *warnings)
{
	const char *path = mmap->path;

	vec_for_each(file, files) {
		const char *own = basename(file->path), *version = strstr(own, ".so");
		struct stat other = {};

		if (!file->released && !strcmp(path, file->path) && mmap->build_id.size &&
		    file->inode && !build_id_equal(&mmap->build_id, &file->build_id))
			warnings_add(
				warnings,
				"a process has mapped another build of %s, whose calls are not seen: the file was replaced during the recording, or is a container's",
				path);
		if (!file->searched || !file->inode || !version ||
		    strncmp(basename(path), own, version + strlen(".so") - own) != 0 ||
		    !strcmp(path, file->path) || is_at(file, path, &other))
			continue;
		warnings_add(
			warnings,
			"a process has mapped %s, whose calls are not seen, as the probes are in %s: name it by its path",
			path, file->path);
		file->searched = false;
	}
}

/* A uprobe is on an inode, and an upgrade or a linker makes a new one. */
static void check_file(const struct probed_file *file, struct warnings *warnings)
{
	const char *paths[] = { file->path, file->named };

	if (file->released)
		warnings_add(
			warnings,
			"%s was opened for writing during the recording, so its probes were taken out for good, as they would corrupt another build",
			file->path);
	for (size_t i = 0; i < ARRAY_SIZE(paths) && paths[i] && file->inode && !file->released;
	     i++) {
		struct stat now = {};

		if (is_at(file, paths[i], &now))
			continue;
		if (file->module)
			warnings_add(
				warnings,
				"the module %s was unloaded during the recording, which ended the probes on its inlined calls and namesakes for good",
				basename(file->path));
		else if (now.st_ino)
			warnings_add(
				warnings,
				"%s was replaced during the recording, and what has run the new file had no probes",
				paths[i]);
		return;
	}
}

void probed_files_check(const struct probed_files *files, struct warnings *warnings)
{
	vec_for_each(file, files)
		check_file(file, warnings);
}

void probed_files_free(struct probed_files *files)
{
	vec_for_each(file, files) {
		probed_file_release(file);
		free(file->path);
		free(file->named);
	}
	vec_free(files);
}
