// SPDX-License-Identifier: GPL-2.0
#include "capture/probes/replaced.h"

/* Only a file that is still at its path can be seen to be replaced. */
void probed_files_add_program(struct probed_files *files, const struct program *program)
{
	struct probed_file file = { xasprintf("%s%s", program->root, program->path),
				    program->image->file.st_dev, program->image->file.st_ino,
				    .searched = program->searched };
	struct stat now;

	if (program->probed && !stat(file.path, &now) && now.st_ino == file.inode &&
	    now.st_dev == file.device)
		vec_push(files, file);
	else
		free(file.path);
}

static void add_module(struct probed_files *files, const char *module)
{
	struct probed_file added = { xasprintf("/sys/module/%s", module), .module = true };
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

		if (!file->searched || !version ||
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
		bool gone = stat(file->path, &now);

		if (now.st_ino == file->inode && now.st_dev == file->device)
			continue;
		if (file->module)
			warnings_add(
				warnings,
				"the module %s was unloaded during the recording, which ended the probes on its inlined calls and namesakes for good",
				basename(file->path));
		else if (!gone)
			warnings_add(
				warnings,
				"%s was replaced during the recording, and what has run the new file had no probes",
				file->path);
	}
}

void probed_files_free(struct probed_files *files)
{
	vec_for_each(file, files)
		free(file->path);
	vec_free(files);
}
