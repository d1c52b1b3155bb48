/* SPDX-License-Identifier: GPL-2.0 */
/* A record's fields as text, for the kernel's log. */
#ifndef _PROFRING_DESCRIBE_H
#define _PROFRING_DESCRIBE_H

#include "registry.h"
#include "text.h"

void profring_describe(struct profring_text *text, const struct profring_site_info *site,
		       const void *payload, size_t size);
void profring_make_printable(char *text, size_t length);

#endif /* _PROFRING_DESCRIBE_H */
