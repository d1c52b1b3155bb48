/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PROFRING_MESSAGE_H
#define _PROFRING_MESSAGE_H

#include <linux/profring.h>

#include "text.h"

#define PROFRING_MAX_STRING 1024 /* of one argument, with its NUL */
#define PROFRING_MAX_MESSAGE 4096

struct profring_conversion;

/**
 * struct profring_message - a printk's format, taken apart
 * @format: without a final newline
 * @follows_pointers: some argument is stored as text
 * @nr_conversions: the number of @conversions
 * @conversions: in order
 */
struct profring_message {
	char *format;
	bool follows_pointers;
	unsigned int nr_conversions;
	struct profring_conversion *conversions;
};

/* The arguments of one call, and the room that they take. */
struct profring_args {
	const u64 *words;
	size_t size;
	u16 text_sizes[PROFRING_MAX_ARGS];
};

int profring_message_init(struct profring_message *message, const char *format, size_t nr_args);
void profring_message_destroy(struct profring_message *message);

/* From any context. */
void profring_message_measure(const struct profring_message *message, struct profring_args *args);
void profring_message_pack(const struct profring_message *message, const struct profring_args *args,
			   void *to);
void profring_message_put(const struct profring_message *message, struct profring_text *text,
			  const void *packed, size_t size, bool hash_pointers);

#endif /* _PROFRING_MESSAGE_H */
