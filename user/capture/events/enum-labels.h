/* SPDX-License-Identifier: GPL-2.0 */
/* Giving a format the names of its enums' values, as arguments of __print_symbolic(). */
#ifndef PROFRING_CAPTURE_EVENTS_ENUM_LABELS_H
#define PROFRING_CAPTURE_EVENTS_ENUM_LABELS_H

#include "capture/events/kernel-names.h"

/* Appends one more argument of __print_symbolic(). */
void put_label(struct buffer *out, s64 value, const char *name);
/* Appends a label for each constant of @id, if that is an enum. */
void put_btf_labels(struct buffer *out, const struct btf *btf, u32 id);

/*
 * For each enum that a tracepoint prints as a number, appends its labels to @format as an argument
 * that no conversion takes. perf's output so stays as it is.
 */
void format_label_enums(struct buffer *format, struct kernel_types *types);

#endif
