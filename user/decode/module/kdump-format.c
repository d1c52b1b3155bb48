// SPDX-License-Identifier: GPL-2.0
/* Reads the compressed dumps of makedumpfile and QEMU. This is the only user of libkdumpfile. */
#include "decode/module/formats.h"

#ifdef NO_LIBKDUMPFILE

int kdump_format_open(struct memory *memory, struct error *err)
{
	return error_set(
		err, ENOTSUP,
		"%s is a compressed dump, and the tools were built without libkdumpfile: install libkdumpfile-dev and build again, or read the dump on another machine",
		memory->name);
}

#else

#include <libkdumpfile/kdumpfile.h>

/* Where the header of a 64-bit machine's dump has its block size and its numbers of blocks. */
#define SIZES_OFFSET 428

struct kdump {
	kdump_ctx_t *context;
	/* The pages that the file stores. */
	kdump_bmp_t *stored;
	kdump_num_t page_size;
	/* The file ends before the memory from this address on. */
	u64 cut;
};

static int read_pages(struct kdump *kdump, u64 address, void *data, size_t size)
{
	if (address >= kdump->cut || size > kdump->cut - address)
		return -ENODATA;
	switch (kdump_read(kdump->context, KDUMP_MACHPHYSADDR, address, data, &size)) {
	case KDUMP_OK:
		return 0;
	case KDUMP_ERR_NODATA:
		return -EFAULT;
	case KDUMP_ERR_NOTIMPL:
		return -ENOTSUP;
	default:
		return -EIO;
	}
}

/* The dump's pages may be larger than the kernel's: QEMU writes 64 KiB ones for arm64. */
static bool next_page(struct kdump *kdump, u64 *address)
{
	kdump_addr_t first = *address / kdump->page_size, page = first;

	if (kdump_bmp_find_set(kdump->stored, &page) != KDUMP_OK || page < first ||
	    page >= MAX_ADDRESS / kdump->page_size)
		return false;
	*address = max(ALIGN(*address, MEMORY_PAGE_SIZE), (u64)(page * kdump->page_size));
	return true;
}

static void close_kdump(struct kdump *kdump)
{
	kdump_free(kdump->context);
	free(kdump);
}

static const struct kdump_ops ops = { read_pages, next_page, close_kdump };

/* Where the table of pages begins, or 0 if the file lacks some of the headers and bitmaps before it. */
static u64 find_page_table(const struct memory *memory)
{
	struct {
		u32 block_size, sub_header_blocks, bitmap_blocks;
	} sizes;
	u64 blocks;

	if (!memory_read_file(memory, &sizes, sizeof(sizes), SIZES_OFFSET) ||
	    sizes.block_size < MEMORY_PAGE_SIZE || !sizes.bitmap_blocks)
		return 0;
	blocks = 1ULL + sizes.sub_header_blocks + sizes.bitmap_blocks;
	return blocks <= memory->size / sizes.block_size ? blocks * sizes.block_size : 0;
}

/*
 * The address of the first page that lies past the file's end, or U64_MAX. libkdumpfile would read
 * some such pages as zeros. The table at @table has an entry for each stored page, in order.
 */
static u64 find_cut(const struct memory *memory, u64 table)
{
	const struct kdump *kdump = memory->kdump;
	struct {
		u64 offset;
		u32 size, flags;
		u64 page_flags;
	} entries[256];
	size_t at = 0, count = 0;

	for (kdump_addr_t page = 0; kdump_bmp_find_set(kdump->stored, &page) == KDUMP_OK;
	     page++, at++) {
		if (at == count) {
			count = min((memory->size - table) / sizeof(*entries), ARRAY_SIZE(entries));
			if (!count ||
			    !memory_read_file(memory, entries, count * sizeof(*entries), table))
				return page * kdump->page_size;
			table += count * sizeof(*entries);
			at = 0;
		}
		if (!entries[at].offset || entries[at].offset > memory->size ||
		    entries[at].size > memory->size - entries[at].offset)
			return page * kdump->page_size;
	}
	return U64_MAX;
}

static int fail(const struct memory *memory, const char *why, struct error *err)
{
	return error_set(
		err, EBADMSG,
		"%s is a compressed dump that is cut short or corrupt (%s): copy or save it again",
		memory->name, why);
}

int kdump_format_open(struct memory *memory, struct error *err)
{
	kdump_attr_t stored = { .type = KDUMP_BITMAP };
	u64 table = find_page_table(memory);
	struct kdump *kdump;
	kdump_ctx_t *context;

	if (!table)
		return fail(memory, "in its headers", err);
	context = kdump_new();
	if (!context)
		return error_set(err, ENOMEM, "cannot read %s: %m", memory->name);
	/* A file that shrinks is then an error, and no SIGBUS. */
	kdump_set_number_attr(context, KDUMP_ATTR_FILE_MMAP_POLICY, KDUMP_MMAP_NEVER);
	/* The context is not freed after this failure, since libkdumpfile 0.5.1 then crashes. */
	if (kdump_set_number_attr(context, KDUMP_ATTR_FILE_FD, memory->fd))
		return fail(memory, kdump_get_err(context), err);
	memory->kdump = kdump = xcalloc(1, sizeof(*kdump));
	memory->kdump_ops = &ops;
	kdump->context = context;
	if (kdump_get_number_attr(context, KDUMP_ATTR_PAGE_SIZE, &kdump->page_size) ||
	    kdump_get_attr(context, KDUMP_ATTR_FILE_PAGEMAP, &stored))
		return fail(memory, kdump_get_err(context), err);
	if (kdump->page_size < MEMORY_PAGE_SIZE)
		return fail(memory, "its pages are too small", err);
	kdump->stored = stored.val.bitmap;
	kdump->cut = find_cut(memory, table);
	memory->is_cut |= kdump->cut != U64_MAX;
	return 0;
}

#endif
