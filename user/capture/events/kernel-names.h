/* SPDX-License-Identifier: GPL-2.0 */
/* What the running kernel knows of the names in formats and filters. */
#ifndef PROFRING_CAPTURE_EVENTS_KERNEL_NAMES_H
#define PROFRING_CAPTURE_EVENTS_KERNEL_NAMES_H

#include "decode/trace/btf.h"
#include "decode/trace/filter.h"
#include "resolve/objects/kallsyms.h"

/* The kernel's BTF and then each module's, loaded when first needed. It starts out zeroed. */
struct kernel_types {
	bool has_kernel, has_modules, has_symbols;
	/* These tell which module a tracepoint is of. */
	struct kallsyms symbols;
	struct btf *kernel;
	VEC(struct btf *) modules;
};

/* The kernel's own, or NULL. */
const struct btf *kernel_types_btf(struct kernel_types *types);
void kernel_types_free(struct kernel_types *types);

/*
 * The kernel leaves an enum's constants in a print format by name, unless the event's author has
 * listed them. This puts their values in @format, so that any reader of the recording has them.
 * It does the same for the size of a dynamic array's items, and names the values of an enum's field.
 */
void format_resolve_names(struct buffer *format, struct kernel_types *types);

/* A filter_addresses function, from /proc/kallsyms and capture/events/constant-strings.h. */
void kernel_find_addresses(const struct field *field, const char *pattern,
			   struct address_ranges *ranges);

#endif
