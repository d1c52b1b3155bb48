/* SPDX-License-Identifier: GPL-2.0 */
/* What the black box reads in the kernel's log: the reports of faults. */
#ifndef _PROFRING_KMSG_H
#define _PROFRING_KMSG_H

#include <linux/types.h>

#define PROFRING_END_OF_BOX "profring: end of the black box"

void profring_kmsg_init(void);
void profring_kmsg_exit(void);

/* From any context. */
bool profring_kmsg_is_fault(const char **line, size_t *length);
size_t profring_kmsg_save_report(char *buffer, size_t size, const char **report);
void profring_kmsg_repeat(const char *report, size_t length);

#endif /* _PROFRING_KMSG_H */
