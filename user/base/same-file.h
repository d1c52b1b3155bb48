/* SPDX-License-Identifier: GPL-2.0 */
/* Whether two names lead to one file. */
#ifndef PROFRING_BASE_SAME_FILE_H
#define PROFRING_BASE_SAME_FILE_H

#include <stdbool.h>
#include <sys/stat.h>

static inline bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

#endif
