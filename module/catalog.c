// SPDX-License-Identifier: GPL-2.0
/*
 * The black box's description of itself, by physical addresses, so that it can be read from a crash
 * dump.  It only grows, and its size moves only over whole items, so readers need no lock.
 */
#include <linux/io.h>
#include <linux/kallsyms.h>
#include <linux/ktime.h>
#include <linux/mm.h>
#include <linux/uaccess.h>
#include <linux/utsname.h>
#include <linux/vmalloc.h>

#include "catalog.h"
#include "overwrite.h"

struct catalog_page {
	u64 next;
	u8 bytes[PAGE_SIZE - sizeof(u64)];
};

#define PAGE_BYTES sizeof_field(struct catalog_page, bytes)

/* Where the next byte goes: @used may be all of @page. */
struct place {
	struct catalog_page *page;
	size_t used;
	size_t size;
};

static struct profring_box_root *root;
static struct place committed, end;
static int error;

/* Per-CPU memory may be in the linear map or outside it. */
static u64 physical(const void *address)
{
	if (!is_vmalloc_addr(address))
		return __pa(address);
	return page_to_phys(vmalloc_to_page(address)) + offset_in_page(address);
}

static int next_page(void)
{
	if (!end.page->next) {
		void *page = (void *)get_zeroed_page(GFP_KERNEL);

		if (!page)
			return -ENOMEM;
		end.page->next = __pa(page);
	}
	end.page = __va(end.page->next);
	end.used = 0;
	return 0;
}

/* Does nothing after an error, which stays until the next commit. */
static void put(const void *from, size_t size)
{
	while (size && !error) {
		size_t part = min(size, PAGE_BYTES - end.used);

		memcpy(end.page->bytes + end.used, from, part);
		from += part;
		size -= part;
		end.used += part;
		end.size += part;
		if (size)
			error = next_page();
	}
}

static void put_word(u64 word)
{
	put(&word, sizeof(word));
}

static int end_item(void)
{
	u64 zero = 0;

	put(&zero, -end.size % sizeof(u64));
	return error;
}

static struct profring_item make_item(enum profring_item_kind kind, size_t size)
{
	return (struct profring_item){ kind, ALIGN(size, sizeof(u64)) };
}

/* Shows what has been added since the last call; or with an @err, drops it. */
void profring_catalog_commit(int err)
{
	if (err)
		end = committed;
	committed = end;
	error = 0;
	/* Pairs with profring_catalog_copy(). */
	smp_store_release(&root->catalog_size, end.size);
}

int profring_catalog_add_ring(const struct profring_ring *ring)
{
	size_t nr_pages = ring->size >> PAGE_SHIFT;
	struct profring_item_ring item = {
		.item = make_item(PROFRING_ITEM_RING, sizeof(item) + nr_pages * sizeof(u64)),
		.cpu = ring->cpu,
		.page_size = PAGE_SIZE,
		.size = ring->size,
		.state = physical(ring->overwrite->state),
	};

	put(&item, sizeof(item));
	for (size_t i = 0; i < nr_pages; i++)
		put_word(page_to_phys(ring->pages[i]));
	return end_item();
}

int profring_catalog_add_event(const struct profring_source *source)
{
	const struct profring_entry *entry = source->entry;
	const char *format = entry->format ?: "";
	struct profring_item_event item = {
		.item = make_item(PROFRING_ITEM_EVENT,
				  sizeof(item) + nr_cpu_ids * sizeof(u64) + strlen(format) + 1),
		.type = entry->type,
		.flags = entry->flags,
		.nr_cpus = nr_cpu_ids,
	};

	memcpy(item.name, entry->name, sizeof(item.name));
	put(&item, sizeof(item));
	for (unsigned int cpu = 0; cpu < nr_cpu_ids; cpu++)
		put_word(cpu_possible(cpu) ? physical(per_cpu_ptr(source->losses, cpu)) : 0);
	put(format, strlen(format) + 1);
	return end_item();
}

/* @event is the number of the site's event in the catalog. */
int profring_catalog_add_site(const struct profring_site_info *info, u32 event)
{
	const char *format = info->message.format ?: "";
	struct profring_item_site item = {
		.site = info->number,
		.size = info->size,
		.event = event,
		.ip = info->ip,
	};
	/* A symbol is too large for the stack.  The registry's lock covers this buffer. */
	static char symbol[KSYM_SYMBOL_LEN];
	size_t length = info->ip ? sprint_symbol(symbol, info->ip) : 0;

	symbol[length] = '\0';
	item.item = make_item(PROFRING_ITEM_SITE, sizeof(item) + strlen(format) + length + 2);
	put(&item, sizeof(item));
	put(format, strlen(format) + 1);
	put(symbol, length + 1);
	return end_item();
}

int profring_catalog_create(void)
{
	struct profring_box_root *new;

	if (root)
		return 0;
	new = (void *)get_zeroed_page(GFP_KERNEL);
	end = (struct place){ (void *)get_zeroed_page(GFP_KERNEL) };
	if (!new || !end.page) {
		free_page((unsigned long)new);
		free_page((unsigned long)end.page);
		return -ENOMEM;
	}
	committed = end;
	new->self = __pa(new);
	new->created = ktime_get_real_ns();
	new->catalog = __pa(end.page);
	new->page_size = PAGE_SIZE;
	strscpy(new->release, init_utsname()->release, sizeof(new->release));
	strscpy(new->nodename, init_utsname()->nodename, sizeof(new->nodename));
	strscpy(new->magic, PROFRING_BOX_MAGIC, sizeof(new->magic));
	/* Pairs with profring_catalog_copy(). */
	smp_store_release(&root, new);
	return 0;
}

void profring_catalog_destroy(void)
{
	if (!root)
		return;
	/* A later crash dump must not find it in the freed page. */
	memzero_explicit(root->magic, sizeof(root->magic));
	for (u64 next = root->catalog; next;) {
		struct catalog_page *page = __va(next);

		next = page->next;
		free_page((unsigned long)page);
	}
	free_page((unsigned long)root);
}

int profring_catalog_copy(struct profring_box_catalog *request)
{
	/* Pairs with profring_catalog_create(). */
	const struct profring_box_root *found = smp_load_acquire(&root);
	/* Pairs with profring_catalog_commit(). */
	size_t size = found ? smp_load_acquire(&found->catalog_size) : 0, left;
	void __user *to = u64_to_user_ptr(request->buffer);
	const struct catalog_page *page;

	if (!size)
		return -ENODATA;
	left = min_t(u64, size, request->size);
	for (page = __va(found->catalog); left; page = __va(READ_ONCE(page->next))) {
		size_t part = min(left, PAGE_BYTES);

		if (copy_to_user(to, page->bytes, part))
			return -EFAULT;
		to += part;
		left -= part;
	}
	request->size = size;
	return 0;
}
