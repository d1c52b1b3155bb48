/* SPDX-License-Identifier: GPL-2.0 */
/* Files that have no name until they are ready, so that no signal can leave one behind. */
#ifndef PROFRING_BASE_TEMPORARY_H
#define PROFRING_BASE_TEMPORARY_H

#include <sys/types.h>

/* A descriptor of a new file in the folder of @path, with exactly @mode; or a negative errno. */
int temporary_open(const char *path, mode_t mode);

/**
 * temporary_publish() - give the file the name @path, in place of any file that has it
 * @fd: from temporary_open(). It stays open, and refers to the named file.
 *
 * Return: 0 or a negative errno.
 */
int temporary_publish(int fd, const char *path);

#endif
