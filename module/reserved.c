// SPDX-License-Identifier: GPL-2.0
/*
 * Finds and maps the memory that blackbox_memory= names.  A reset drops what the caches hold, so the
 * mapping is write-combining.  Memory that the kernel may be using is refused.
 */
#include <linux/ctype.h>
#include <linux/io.h>
#include <linux/ioport.h>
#include <linux/moduleparam.h>
#include <linux/of.h>
#include <linux/of_reserved_mem.h>
#include <linux/sizes.h>
#include <linux/vmalloc.h>

#include "compat.h"
#include "reserved.h"

#define MIN_SIZE SZ_128K
#define MAX_SIZE SZ_4G

static char *blackbox_memory;
module_param(blackbox_memory, charp, 0444);
MODULE_PARM_DESC(blackbox_memory,
		 "reserved memory in which the black box outlasts a reset: SIZE@ADDRESS, or NAME");

static phys_addr_t start;
static bool is_claimed, is_vmapped;

static int refuse(const char *why)
{
	pr_err("profring: blackbox_memory=%s: %s\n", blackbox_memory, why);
	return -EINVAL;
}

/* Finds the child of /reserved-memory that has the @name; or with none, that has the range. */
static bool find_in_device_tree(const char *name, phys_addr_t *size)
{
	struct device_node *parent = of_find_node_by_path("/reserved-memory"), *node;
	bool found = false;

	for (node = NULL; parent && !found && (node = of_get_next_available_child(parent, node));) {
		const struct reserved_mem *memory = of_reserved_mem_lookup(node);

		if (!memory || of_property_read_bool(node, "reusable"))
			continue;
		found = name ? of_node_name_eq(node, name) || !strcmp(node->full_name, name) :
			       memory->base <= start &&
					start + *size <= memory->base + memory->size;
		if (found && name) {
			start = memory->base;
			*size = memory->size;
		}
	}
	of_node_put(node);
	of_node_put(parent);
	return found;
}

static int locate(phys_addr_t *size)
{
	char *end;

	if (!strchr(blackbox_memory, '@') || !isdigit(*blackbox_memory)) {
		if (profring_reserve_mem_find(blackbox_memory, &start, size) ||
		    find_in_device_tree(blackbox_memory, size))
			return 0;
		return refuse(
			"this is not SIZE@ADDRESS, and neither reserve_mem= nor the device tree has the name");
	}
	*size = memparse(blackbox_memory, &end);
	if (*end == '@')
		start = memparse(end + 1, &end);
	if (*end || start + *size < start)
		return refuse("this is not SIZE@ADDRESS, such as 4M@0x10000000");
	if (find_in_device_tree(NULL, size))
		return 0;
	if (region_intersects(start, *size, IORESOURCE_SYSTEM_RAM, IORES_DESC_NONE) !=
	    REGION_DISJOINT)
		return refuse(
			"the kernel uses this memory: set it aside with memmap=SIZE$ADDRESS or the device tree, or give reserve_mem='s name");
	if (!PROFRING_CAN_TRY_ADDRESSES)
		return refuse("the device tree does not reserve this memory, so it may be no RAM");
	is_claimed = request_mem_region(start, *size, "profring");
	return is_claimed ? 0 : refuse("a driver or the firmware uses this memory");
}

/* Memory that has struct pages may be in the linear map, and memremap() would refuse it. */
static void *map(size_t size)
{
	size_t count = size >> PAGE_SHIFT;
	struct page **pages;
	void *base;

	is_vmapped = !is_claimed && pfn_valid(PHYS_PFN(start));
	if (!is_vmapped)
		return memremap(start, size, MEMREMAP_WC);
	pages = kvmalloc_array(count, sizeof(*pages), GFP_KERNEL);
	for (size_t i = 0; pages && i < count; i++)
		pages[i] = pfn_to_page(PHYS_PFN(start) + i);
	base = pages ? vmap(pages, count, VM_MAP, pgprot_writecombine(PAGE_KERNEL)) : NULL;
	kvfree(pages);
	return base;
}

/* An address past the end of RAM can be mapped too.  The word is left as it was. */
static bool holds_a_word(u64 *word)
{
	u64 old = READ_ONCE(*word);
	bool holds;

	WRITE_ONCE(*word, ~old);
	/* The store reaches the memory before the load. */
	mb();
	holds = READ_ONCE(*word) == ~old;
	WRITE_ONCE(*word, old);
	return holds;
}

int profring_reserved_map(struct profring_reserved *memory)
{
	phys_addr_t size = 0;
	int err;

	if (!blackbox_memory || !*blackbox_memory)
		return 0;
	err = locate(&size);
	memory->size = size;
	if (!err && (!PAGE_ALIGNED(start | size) || size < MIN_SIZE || size > MAX_SIZE))
		err = refuse("the memory must be whole pages, from 128K to 4G");
	if (!err)
		memory->base = map(size);
	if (!err && !memory->base)
		err = -ENOMEM;
	if (!err &&
	    (!holds_a_word(memory->base) || !holds_a_word(memory->base + size - sizeof(u64))))
		err = refuse("there is no RAM at this address");
	if (err)
		profring_reserved_unmap(memory);
	return err;
}

void profring_reserved_unmap(struct profring_reserved *memory)
{
	if (memory->base && is_vmapped)
		vunmap(memory->base);
	else if (memory->base)
		memunmap(memory->base);
	if (is_claimed)
		release_mem_region(start, memory->size);
	*memory = (struct profring_reserved){};
}
