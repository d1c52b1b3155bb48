// SPDX-License-Identifier: GPL-2.0
#include "capture/probes/replaced.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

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

static bool is_at_path(const struct probed_file *file, struct stat *now)
{
	return !stat(file->path, now) && now->st_ino == file->inode && now->st_dev == file->device;
}

void probed_files_add_program(struct probed_files *files, const struct program *program,
			      size_t first_event, size_t end_event)
{
	const struct stat *info = &program->image->file;

	if (!program->probed)
		return;
	vec_push(files, { xasprintf("%s%s", program->root, program->path), info->st_dev,
			  info->st_ino, -1, first_event, end_event, .modified = info->st_mtim,
			  .searched = program->searched });
	vec_last(files)->lease = take_lease(program);
	if (!is_at_path(vec_last(files), &(struct stat){}))
		vec_last(files)->inode = 0;
}

bool probed_file_is_written(const struct probed_file *file)
{
	struct stat now;

	if (file->lease >= 0)
		return fcntl(file->lease, F_GETLEASE) == F_UNLCK;
	return !file->module && !file->released && is_at_path(file, &now) &&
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

void probed_files_see_mapping(struct probed_files *files, const char *path,
			      struct warnings *warnings)
{
	vec_for_each(file, files) {
		const char *own = basename(file->path), *version = strstr(own, ".so");
		struct stat other = {};

		if (!file->searched || !file->inode || !version ||
		    strncmp(basename(path), own, version + strlen(".so") - own) != 0 ||
		    !strcmp(path, file->path) ||
		    (!stat(path, &other) && other.st_ino == file->inode &&
		     other.st_dev == file->device))
			continue;
		warnings_add(
			warnings,
			"a process has mapped %s, whose calls are not seen, as the probes are in %s: name it by its path",
			path, file->path);
		file->searched = false;
	}
}

/* A uprobe is on an inode, and an upgrade or a linker makes a new one. */
void probed_files_warn(const struct probed_files *files, struct warnings *warnings)
{
	vec_for_each(file, files) {
		struct stat now = {};

		if (!file->inode || file->released || is_at_path(file, &now))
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
				file->path);
	}
}

void probed_files_free(struct probed_files *files)
{
	vec_for_each(file, files) {
		probed_file_release(file);
		free(file->path);
	}
	vec_free(files);
}
