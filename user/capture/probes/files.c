// SPDX-License-Identifier: GPL-2.0
/* Looking for a probe's file among the targets' mappings, as a shell does and as the loader does. */
#include "capture/probes/files.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "capture/options/system.h"
#include "capture/options/targets.h"

#define DELETED " (deleted)"

#ifdef __aarch64__
#define NATIVE_MACHINE EM_AARCH64
#define MULTIARCH "aarch64-linux-gnu"
#else
#define NATIVE_MACHINE EM_X86_64
#define MULTIARCH "x86_64-linux-gnu"
#endif

/* Where the loaders of distributions look last. */
#define LIBRARY_FOLDERS \
	"/lib/" MULTIARCH ":/usr/lib/" MULTIARCH ":/lib64:/usr/lib64:/lib:/usr/lib:/usr/local/lib"

static void add_once(struct programs *list, struct program *program)
{
	vec_for_each(known, list) {
		if (*known == program)
			return;
	}
	if (program)
		vec_push(list, program);
}

/* Takes over @fd, which may be negative. Returns NULL with errno set. */
static struct program *adopt(struct probe_files *files, int fd, const char *root, const char *path)
{
	undo_if_no_memory(undo_open, &fd);
	struct program *program;
	struct stat info;

	if (fd < 0 || fstat(fd, &info))
		return NULL;
	vec_for_each(known, &files->opened) {
		if ((*known)->image->file.st_ino == info.st_ino &&
		    (*known)->image->file.st_dev == info.st_dev) {
			close(fd);
			return *known;
		}
	}
	program = program_open(fd, root, path);
	if (program && program->image->machine != NATIVE_MACHINE) {
		program_close(program);
		errno = ENOEXEC;
		return NULL;
	}
	add_once(&files->opened, program);
	return program;
}

/* An absolute symbolic link under another process's root must not lead back into ours. */
static int open_under(const char *root, const char *path)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT };
	int folder = open(root, O_PATH | O_CLOEXEC), fd;

	if (folder < 0)
		return -1;
	fd = (int)syscall(__NR_openat2, folder, path, &how, sizeof(how));
	close(folder);
	return fd;
}

static struct program *open_path(struct probe_files *files, const char *path)
{
	struct program *program;
	char real[PATH_MAX], *text = NULL;
	int len = 0;

	sscanf(path, "/proc/%*[0-9]/root%n", &len);
	if (len && path[len] == '/') {
		text = xstrndup(path, len);
		program = adopt(files, open_under(text, path + len), text, path + len);
	} else {
		const char *resolved = realpath(path, real) ?: path;

		program = adopt(files, open(path, O_PATH | O_CLOEXEC), "", resolved);
		if (program && !program->named)
			program->named = xstrdup(path);
	}
	free(text);
	return program;
}

/* "libssl.so.3" goes by that name, and by "libssl.so", "libssl" and "ssl". */
static bool is_library_named(const char *path, const char *name)
{
	const char *file = basename(path), *rest;

	if (!strcmp(file, name))
		return true;
	if (strncmp(file, name, strlen(name)) != 0 && !strncmp(file, "lib", 3))
		file += 3;
	if (strncmp(file, name, strlen(name)) != 0 || !strstr(file, ".so"))
		return false;
	rest = file + strlen(name);
	/* glibc's files used to have names such as libc-2.31.so. */
	return !strncmp(rest, ".so", 3) || (strchr("-.", *rest) && *rest && isdigit((u8)rest[1]));
}

/* The path that /proc/PID/maps would show for @name under @root, or "". The file may have gone. */
static void resolve_under(const char *root, const char *name, char real[PATH_MAX])
{
	char *folder = xstrndup(name, basename(name) - name), link[32];
	int fd = *root ? open_under(root, name) : open(name, O_PATH | O_CLOEXEC);
	bool gone = fd < 0;
	ssize_t len;

	if (gone)
		fd = *root ? open_under(root, folder) : open(folder, O_PATH | O_CLOEXEC);
	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	len = max(readlink(link, real, PATH_MAX - 1), 0);
	snprintf(real + len, PATH_MAX - len, "%s%s", gone && len ? "/" : "",
		 gone && len ? basename(name) : "");
	if (fd >= 0)
		close(fd);
	free(folder);
}

/* Puts in @real the path of @pid's program, if it runs under @name, as through a symbolic link. */
static void resolve_command(pid_t pid, const char *name, char real[PATH_MAX])
{
	struct buffer comm = {};
	char link[32];

	snprintf(link, sizeof(link), "/proc/%d/exe", pid);
	if (thread_name(pid, &comm) && !strcmp(comm.items, name) &&
	    readlink(link, real, PATH_MAX - 1) > 0)
		*(strstr(real, DELETED) ?: strchr(real, 0)) = 0;
	vec_free(&comm);
}

/* Adds the targets' files of code that have the path or the short name @name, or with NULL all. */
static void find_mapped(struct probe_files *files, const char *name, struct programs *found)
{
	struct buffer maps = {};

	vec_for_each(pid, &files->targets->pids) {
		char *rest, *line, root[32], link[96], real[PATH_MAX] = "";

		read_text(&maps, "/proc/%d/maps", *pid);
		snprintf(root, sizeof(root), "/proc/%d/root", *pid);
		if (name && strchr(name, '/'))
			resolve_under(*name == '/' ? root : "", name, real);
		else if (name)
			resolve_command(*pid, name, real);
		for (rest = maps.items; (line = strsep(&rest, "\n"));) {
			char *path = strchr(line, '/'), *end;
			u64 from = strtoull(line, &end, 16), to;

			if (!path)
				continue;
			to = strtoull(end + 1, &end, 16);
			*(strstr(path, DELETED) ?: strchr(path, 0)) = 0;
			if (end[3] != 'x' ||
			    (name && strcmp(path, name) != 0 && strcmp(path, real) != 0 &&
			     !is_library_named(path, name)))
				continue;
			/* This link leads to what is mapped, even after an upgrade has replaced it. */
			snprintf(link, sizeof(link), "/proc/%d/map_files/%llx-%llx", *pid, from,
				 to);
			add_once(found, adopt(files, open(link, O_PATH | O_CLOEXEC), root, path));
		}
	}
	vec_free(&maps);
}

/* Looks in each of the @folders, a list with colons. @origin is the file that has the list. */
static struct program *find_in(struct probe_files *files, const char *folders,
			       const struct program *origin, const char *name, bool library)
{
	struct program *program = NULL;

	while (!program && folders && *folders) {
		int len = (int)strcspn(folders, ":"), skip = 0, own = 0;
		struct words matches = {};
		char *path;

		if (origin && *folders == '$') {
			skip = folders[1] == '{' ? strlen("${ORIGIN}") : strlen("$ORIGIN");
			own = (int)(basename(origin->path) - origin->path);
		}
		path = xasprintf("%s%.*s%.*s/%s", origin ? origin->root : "", own,
				 origin ? origin->path : "", max(len - skip, 0),
				 folders + min(skip, len), name);
		program = open_path(files, path);
		if (!program && library) {
			char *pattern = xasprintf("%.*s*.so*", (int)(basename(path) - path), path);

			find_paths(pattern, &matches);
			free(pattern);
		}
		for (size_t i = 0; !program && i < matches.len; i++) {
			if (is_library_named(matches.items[i], name))
				program = open_path(files, matches.items[i]);
		}
		words_free(&matches);
		free(path);
		folders += len + !!folders[len];
	}
	return program;
}

/* Every form of ldconfig's cache ends with the paths as strings, the preferred one first. */
static struct program *find_cached(struct probe_files *files, const char *root, const char *name)
{
	struct program *program = NULL;
	struct buffer cache = {};

	read_text(&cache, "%s/etc/ld.so.cache", root);
	for (size_t at = 0; !program && at < cache.len; at += strlen(cache.items + at) + 1) {
		const char *entry = cache.items + at;
		char *path;

		if (*entry != '/' || !is_library_named(entry, name))
			continue;
		path = xasprintf("%s%s", root, entry);
		program = open_path(files, path);
		free(path);
	}
	vec_free(&cache);
	return program;
}

static struct program *find_by_tag(struct probe_files *files, const struct program *user, s64 tag,
				   const char *name)
{
	struct program *program = NULL;
	struct words lists = {};

	if (user)
		image_dynamic_texts(user->image, tag, &lists);
	vec_for_each(list, &lists)
		program = program ?: find_in(files, *list, user, name, true);
	words_free(&lists);
	return program;
}

/* Searches in the loader's order, on behalf of @user, which may be NULL. */
static struct program *find_library(struct probe_files *files, const struct program *user,
				    const char *name)
{
	struct program *program;

	if (strchr(name, '/'))
		return open_path(files, name);
	program = find_by_tag(files, user, DT_RPATH, name);
	program = program ?: find_in(files, getenv("LD_LIBRARY_PATH"), NULL, name, true);
	program = program ?: find_by_tag(files, user, DT_RUNPATH, name);
	program = program ?: find_cached(files, user ? user->root : "", name);
	return program ?: find_in(files, LIBRARY_FOLDERS, user, name, true);
}

static struct program *find_command(struct probe_files *files, const char *name)
{
	if (!name)
		return NULL;
	return strchr(name, '/') ? open_path(files, name) :
				   find_in(files, getenv("PATH"), NULL, name, false);
}

/* Adds what the files of @scope need, and what those need. */
static void add_needed(struct probe_files *files, struct programs *scope)
{
	for (size_t i = 0; i < scope->len; i++) {
		struct program *user = scope->items[i];
		struct words names = {};

		image_dynamic_texts(user->image, DT_NEEDED, &names);
		vec_for_each(name, &names)
			add_once(scope, find_library(files, user, *name));
		words_free(&names);
	}
}

/* Adds the command and the libraries that it will start with. */
static void add_command_scope(struct probe_files *files, struct programs *scope)
{
	char *preload = xstrdup(getenv("LD_PRELOAD") ?: ""), *rest = preload, *name;

	add_once(scope, find_command(files, files->targets->command));
	while ((name = strsep(&rest, ": "))) {
		if (*name)
			add_once(scope, find_library(files, NULL, name));
	}
	free(preload);
	add_needed(files, scope);
}

bool probe_files_scope(struct probe_files *files, struct program *program, struct programs *scope)
{
	size_t known;

	find_mapped(files, NULL, scope);
	if (!files->targets->pids.len)
		add_command_scope(files, scope);
	known = scope->len;
	add_once(scope, program);
	if (scope->len == known && !files->targets->all)
		return true;
	add_needed(files, scope);
	return false;
}

static struct program *find_commands_library(struct probe_files *files, const char *name)
{
	struct program *program = NULL;
	struct programs scope = {};

	add_command_scope(files, &scope);
	vec_for_each(member, &scope) {
		if (!program && is_library_named((*member)->path, name))
			program = *member;
	}
	program = program ?: find_library(files, scope.len ? *scope.items : NULL, name);
	if (program)
		program->searched = true;
	vec_free(&scope);
	return program;
}

/* Returns 0, or a negative errno. */
static int find_named(struct probe_files *files, const char *name, struct programs *found)
{
	struct program *program;
	int code;

	find_mapped(files, name, found);
	if (found->len)
		return 0;
	program = open_path(files, name);
	code = errno;
	if (!program && !strchr(name, '/'))
		program = find_command(files, name) ?: find_commands_library(files, name);
	add_once(found, program);
	return program ? 0 : -code;
}

/* Both a path and a C++ name may hold colons, so PATH is the shortest part that names a file. */
int probe_files_find(struct probe_files *files, const char *what, const char *text,
		     struct programs *found, const char **rest, struct error *err)
{
	int ret = -ENOENT, len = (int)strcspn(text, ":");

	for (const char *colon = text; ret == -ENOENT && (colon = strchr(colon, ':')); colon++) {
		char *name = xstrndup(text, colon - text);

		ret = find_named(files, name, found);
		free(name);
		*rest = colon + 1;
	}
	if (ret == -ENOENT)
		return error_set(err, ENOENT, "%s: cannot find the file %.*s", what, len, text);
	if (ret == -ENOEXEC)
		return error_set(
			err, ENOEXEC,
			"%s: cannot read %.*s as an ELF file: probes need a 64-bit program or library of this machine",
			what, (int)(*rest - text - 1), text);
	return ret ? error_set(err, -ret, "%s: cannot open %.*s: %m", what, len, text) : 0;
}

void probe_files_free(struct probe_files *files)
{
	vec_for_each(program, &files->opened)
		program_close(*program);
	vec_free(&files->opened);
}
