/* SPDX-License-Identifier: GPL-2.0 */
/* A machine's physical memory, as a crash dump or a saved box holds it. */
#ifndef PROFRING_DECODE_MODULE_MEMORY_H
#define PROFRING_DECODE_MODULE_MEMORY_H

#include "base/error.h"

/* The smallest page of any machine. */
#define MEMORY_PAGE_SIZE 4096
/* No machine has memory past this, and no sum of two such numbers overflows. */
#define MAX_ADDRESS (1ULL << 60)

struct memory_segment {
	u64 address, offset;
	/* Memory past @file_size was left out of the file, and reads as zeros. */
	u64 file_size, memory_size;
};

struct memory {
	int fd;
	/* @fd is a flattened dump's unflattened copy. */
	bool owns_fd;
	const char *name;
	u64 size;
	/* The file ends before its headers say that it does. */
	bool is_cut;
	/* In order of address, and not overlapping. */
	VEC(struct memory_segment) segments;
	/* Reads a compressed dump, which has no segments. */
	struct kdump *kdump;
	const struct kdump_ops *kdump_ops;
	/* A saved box leaves out what is zero, and says where its root is. */
	bool is_saved;
	u64 root;
};

/* Whether a file that begins with these bytes is for memory_open(). */
bool memory_recognise(const void *start, size_t size);

/* The seekable @fd and @name stay the caller's. Call memory_close() after a failure too. */
int memory_open(struct memory *memory, int fd, const char *name, struct error *err);
void memory_close(struct memory *memory);

/* Returns 0, -EFAULT if the file has no such memory, -ENODATA if it ends before it, or -EIO. */
int memory_read(const struct memory *memory, u64 address, void *data, size_t size);

/* The first segment that ends after @address, or NULL. */
const struct memory_segment *memory_segment_from(const struct memory *memory, u64 address);

/* Moves *@address up to the next page that the file stores. False if there is none. */
bool memory_next_page(const struct memory *memory, u64 *address);

/* For the readers of each format. */
bool memory_read_file(const struct memory *memory, void *data, size_t size, u64 offset);
int memory_cut_in_headers(const struct memory *memory, struct error *err);

#endif
