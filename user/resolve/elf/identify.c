// SPDX-License-Identifier: GPL-2.0
/* Reading build ids from ELF notes. */
#include "resolve/elf/identify.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

struct build_id_text build_id_text(const struct build_id *id)
{
	struct build_id_text text = {};

	for (size_t i = 0; i < min(id->size, sizeof(id->bytes)); i++)
		snprintf(text.hex + 2 * i, 3, "%02x", id->bytes[i]);
	return text;
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	for (size_t i = 0; i < BUILD_ID_MAX; i++)
		if ((i < a->size ? a->bytes[i] : 0) != (i < b->size ? b->bytes[i] : 0))
			return false;
	return true;
}

bool build_id_read_notes(const char *path, struct build_id *id)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	size_t size, at = 0;
	char notes[4096];
	Elf64_Nhdr note;

	if (fd < 0)
		return false;
	size = max(read(fd, notes, sizeof(notes)), 0);
	close(fd);
	while (at + sizeof(note) <= size) {
		size_t name = at + sizeof(note), data;

		memcpy(&note, notes + at, sizeof(note));
		data = name + ALIGN((size_t)note.n_namesz, 4);
		at = data + ALIGN((size_t)note.n_descsz, 4);
		if (at <= size && note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 &&
		    !memcmp(notes + name, "GNU", 4)) {
			*id = (struct build_id){ .size = min(note.n_descsz, BUILD_ID_MAX) };
			memcpy(id->bytes, notes + data, id->size);
			return true;
		}
	}
	return false;
}

char *build_id_notes_path(const char *root, const char *module)
{
	if (!module)
		return xasprintf("%s/sys/kernel/notes", root);
	module += module[0] == '[';
	return xasprintf("%s/sys/module/%.*s/notes/.note.gnu.build-id", root,
			 (int)strcspn(module, "]/"), module);
}

bool running_build_id(const char *module, struct build_id *id)
{
	char *path = build_id_notes_path("", module);
	bool found = build_id_read_notes(path, id);

	free(path);
	return found;
}

bool is_other_release(const struct recording *recording)
{
	struct utsname ours;

	return recording->host.release && !uname(&ours) &&
	       strcmp(recording->host.release, ours.release) != 0;
}

bool is_other_host(const struct recording *recording)
{
	struct utsname ours;

	return recording->host.name && !uname(&ours) &&
	       strcmp(recording->host.name, ours.nodename) != 0;
}
