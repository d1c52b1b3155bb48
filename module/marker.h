/* SPDX-License-Identifier: GPL-2.0 */
/* The event that a write to the device makes. */
#ifndef _PROFRING_MARKER_H
#define _PROFRING_MARKER_H

#include <linux/fs.h>

ssize_t profring_marker_write(struct file *file, const char __user *from, size_t size, loff_t *at);
int profring_marker_init(void);
void profring_marker_exit(void);

#endif /* _PROFRING_MARKER_H */
