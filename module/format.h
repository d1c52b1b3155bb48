/* SPDX-License-Identifier: GPL-2.0 */
/* An event's format, as tracefs would give it. */
#ifndef _PROFRING_FORMAT_H
#define _PROFRING_FORMAT_H

#include <linux/profring.h>

struct trace_event_call;

char *profring_format_of_call(struct trace_event_call *call, u32 type);
bool profring_format_valid(const struct profring_event *event);
char *profring_format_create(const struct profring_event *event, u32 type);
struct profring_field *profring_fields_copy(const struct profring_field *from);
void profring_fields_free(const struct profring_field *fields);

#endif /* _PROFRING_FORMAT_H */
