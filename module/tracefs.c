// SPDX-License-Identifier: GPL-2.0
/* Lists the trace events through a private mount of tracefs, since no exported call lists them. */
#include <linux/fs.h>
#include <linux/mount.h>
#include <linux/seq_file.h>
#include <linux/uio.h>

#include "compat.h"
#include "tracefs.h"

/* The file has no read_iter, which kernel_read() insists on.  But it is a seq_file. */
static ssize_t read_more(struct file *file, loff_t *position, char *to, size_t size)
{
	struct kvec vector = { to, size };
	struct iov_iter iterator;
	struct kiocb request;
	ssize_t result;

	init_sync_kiocb(&request, file);
	request.ki_pos = *position;
	iov_iter_kvec(&iterator, READ, &vector, 1, size);
	result = seq_read_iter(&request, &iterator);
	*position = request.ki_pos;
	return result;
}

static int visit_lines(struct file *file, void (*visit)(const char *name))
{
	char *text = kmalloc(PAGE_SIZE, GFP_KERNEL), *line, *end;
	ssize_t size = -ENOMEM;
	loff_t position = 0;
	size_t left = 0;

	while (text && (size = read_more(file, &position, text + left, PAGE_SIZE - left)) > 0) {
		left += size;
		for (line = text; (end = memchr(line, '\n', left)); line = end + 1) {
			*end = '\0';
			left -= end + 1 - line;
			visit(line);
		}
		memmove(text, line, left);
	}
	kfree(text);
	return size;
}

int profring_tracefs_for_each(void (*visit)(const char *name))
{
	struct file_system_type *type = get_fs_type("tracefs");
	struct vfsmount *mount = type ? kern_mount(type) : ERR_PTR(-ENODEV);
	struct file *file;
	int err;

	if (IS_ERR(mount))
		return PTR_ERR(mount);
	file = profring_open_in_mount(mount, "available_events");
	err = PTR_ERR_OR_ZERO(file);
	if (!err) {
		err = file->f_op->read == seq_read ? visit_lines(file, visit) : -EOPNOTSUPP;
		filp_close(file, NULL);
	}
	kern_unmount(mount);
	return err;
}
