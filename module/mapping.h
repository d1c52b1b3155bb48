/* SPDX-License-Identifier: GPL-2.0 */
/* Mapping a session's rings into its reader. */
#ifndef _PROFRING_MAPPING_H
#define _PROFRING_MAPPING_H

#include <linux/fs.h>
#include <linux/profring_abi.h>

void profring_mapping_offsets(struct profring_add_ring *request);
int profring_mapping_mmap(struct file *file, struct vm_area_struct *vma);

#endif /* _PROFRING_MAPPING_H */
