// SPDX-License-Identifier: GPL-2.0
/* Holding on to where a process lists its JIT code, which may be within a container. */
#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/reader.h"
#include "capture/archive/pin.h"

/* A descriptor's part in pins.load, where a file has 1. */
#define DESCRIPTOR_LOAD 16

/* The pid that the process knows itself by. */
static u32 inner_pid(u32 pid, u32 tid)
{
	char *path = xasprintf("/proc/%u/status", tid);
	struct buffer line = {};
	struct reader reader;

	if (!reader_open(&reader, path)) {
		while (reader_until(&reader, '\n', &line))
			if (!strncmp(line.items, "NStgid:\t", 8))
				pid = strtoul(strrchr(line.items, '\t'), NULL, 10);
		reader_close(&reader);
	}
	vec_free(&line);
	free(path);
	return pid;
}

/* Takes over @fd. */
static struct pinned_folder *share_folder(struct pins *pins, int fd, const struct stat *info)
{
	struct pinned_folder fresh = { fd, 1, info->st_dev, info->st_ino };

	vec_for_each(folder, &pins->folders) {
		if ((*folder)->device == info->st_dev && (*folder)->inode == info->st_ino) {
			close(fd);
			(*folder)->references++;
			return *folder;
		}
	}
	pins->load += DESCRIPTOR_LOAD;
	vec_push(&pins->folders, xmemdup(&fresh, sizeof(fresh)));
	return *vec_last(&pins->folders);
}

/* The map may not be there yet, so it is its folder that is held. */
static void pin_folder(struct pins *pins, struct jit_pin *pin, u32 tid)
{
	char *path = xasprintf("/proc/%u/root/tmp", tid);
	int tmp = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	u32 pid = inner_pid(pin->key, tid);
	struct stat theirs, ours;

	free(path);
	if (tmp < 0)
		return;
	if (fstat(tmp, &theirs) || (pid == pin->key && !stat("/tmp", &ours) &&
				    theirs.st_dev == ours.st_dev && theirs.st_ino == ours.st_ino)) {
		close(tmp);
		return;
	}
	pin->tmp = share_folder(pins, tmp, &theirs);
	pin->inner_pid = pid;
}

struct jit_pin *jit_pin_get(struct pins *pins, u32 pid, u32 tid)
{
	struct jit_pin *pin = table_add(&pins->jits, &(u64){ pid });

	if (!pin->held) {
		*pin = (struct jit_pin){ .key = pid, .dump = -1, .low = U64_MAX, .held = true };
		pin->time = monotonic_now();
		pin_folder(pins, pin, tid);
		pins->load++;
		/* Only a recorder looks. */
		if (pins->last_look)
			vec_push(&pins->fresh, pid);
	}
	return pin;
}

static void pin_dump(struct pins *pins, struct jit_pin *pin, u32 tid, const char *path)
{
	char *theirs = xasprintf("/proc/%u/root%s", tid, path);
	struct stat info;
	int fd = open_regular(AT_FDCWD, theirs, &info);

	/* The runtime may have yet to write a byte. */
	if (fd == -ENOEXEC && S_ISREG(info.st_mode))
		fd = open(theirs, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
	if (pin->dump >= 0)
		close(pin->dump);
	pin->dump = max(fd, -1);
	pins->load += DESCRIPTOR_LOAD;
	free(theirs);
}

void jit_pin_mapping(struct pins *pins, const struct mmap_record *mmap, const char *path,
		     bool existing)
{
	struct jit_pin *pin = jit_pin_get(pins, mmap->pid, mmap->tid);

	if (path_is_jitdump(path)) {
		pin_dump(pins, pin, mmap->tid, path);
		return;
	}
	pin->behind |= existing && !pin->high;
	pin->low = min(pin->low, mmap->start);
	pin->high = max(pin->high, mmap->start + mmap->len);
}

void jit_pin_jvm(struct pins *pins, const struct mmap_record *mmap, const struct image *libjvm)
{
	struct symtab *symtab = symtab_new(libjvm, NULL);
	u64 flag, middle;

	/* The start of a mapping may lie before that of its segment. */
	if (symtab_address_of(symtab, "PreserveFramePointer", &flag) &&
	    image_address(libjvm, mmap->offset + mmap->len / 2, &middle))
		jit_pin_get(pins, mmap->pid, mmap->tid)->jvm_flag =
			flag - middle + mmap->start + mmap->len / 2;
	symtab_free(symtab);
}

void jit_pin_release(struct pins *pins, struct jit_pin *pin)
{
	if (!pin->held)
		return;
	if (pin->dump >= 0)
		close(pin->dump);
	if (pin->tmp && !--pin->tmp->references) {
		vec_for_each(folder, &pins->folders)
			if (*folder == pin->tmp)
				*folder = pins->folders.items[--pins->folders.len];
		close(pin->tmp->fd);
		free(pin->tmp);
	}
	*pin = (struct jit_pin){ .key = pin->key };
}

int jit_pin_open(struct live_files *live, u32 pid, bool dump, struct stat *info)
{
	struct pins *pins = container_of(live, struct pins, live);
	const struct jit_pin *pin;
	char name[32];
	int fd = -ESRCH;

	pthread_mutex_lock(&pins->lock);
	pin = table_find(&pins->jits, &(u64){ pid });
	if (pin && pin->held && dump && pin->dump >= 0 && !fstat(pin->dump, info)) {
		fd = fcntl(pin->dump, F_DUPFD_CLOEXEC, 0);
	} else if (pin && pin->tmp && !dump) {
		snprintf(name, sizeof(name), "perf-%u.map", pin->inner_pid);
		fd = open_regular(pin->tmp->fd, name, info);
	}
	pthread_mutex_unlock(&pins->lock);
	return fd;
}
