/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PROFRING_FORMAT_H
#define _PROFRING_FORMAT_H

#include <linux/profring.h>

bool profring_format_valid(const struct profring_event *event);
char *profring_format_create(const struct profring_event *event, u32 type);

#endif /* _PROFRING_FORMAT_H */
