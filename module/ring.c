// SPDX-License-Identifier: GPL-2.0
/* A ring's memory: its pages, their mapping in the kernel, and who pays for them. */
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/sched/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include "overwrite.h"
#include "ring.h"

/* A ring that cannot be had is an error for its reader, not a reason to kill some process. */
#define BOX_GFP (GFP_KERNEL | __GFP_ZERO | __GFP_NOWARN | __GFP_RETRY_MAYFAIL)
#define RING_GFP (BOX_GFP | __GFP_ACCOUNT)

static unsigned int max_order = 8;
module_param(max_order, uint, 0644);
MODULE_PARM_DESC(max_order, "allocate rings in blocks of at most 2^max_order pages");

static unsigned int max_memory_mb;
module_param(max_memory_mb, uint, 0644);
MODULE_PARM_DESC(max_memory_mb, "limit on all rings together, in MiB; 0 for half of RAM");

static atomic_long_t total_pages;

static size_t data_pages(const struct profring_ring *ring)
{
	return ring->size >> PAGE_SHIFT;
}

/* With the head page and the tail page. */
static size_t charged_pages(const struct profring_ring *ring)
{
	return data_pages(ring) + 2;
}

static int charge(struct profring_ring *ring)
{
	unsigned long limit = (unsigned long)READ_ONCE(max_memory_mb) << (20 - PAGE_SHIFT);
	size_t pages = charged_pages(ring);
	int err = 0;

	if (atomic_long_add_return(pages, &total_pages) > (limit ?: totalram_pages() / 2))
		err = -ENOMEM;
	else if (account_locked_vm(current->mm, pages, true))
		err = -EPERM;
	if (err) {
		atomic_long_sub(pages, &total_pages);
		return err;
	}
	ring->mm = current->mm;
	mmgrab(ring->mm);
	return 0;
}

static void uncharge(struct profring_ring *ring)
{
	account_locked_vm(ring->mm, charged_pages(ring), false);
	atomic_long_sub(charged_pages(ring), &total_pages);
	mmdrop(ring->mm);
}

/* The order only falls, so every block is aligned to its size within the ring. */
static int alloc_blocks(struct profring_ring *ring, gfp_t gfp, int node)
{
	gfp_t block_gfp = (gfp & ~(__GFP_RETRY_MAYFAIL | __GFP_DIRECT_RECLAIM)) | __GFP_NORETRY;
	size_t count = data_pages(ring), done = 0;
	unsigned int order = READ_ONCE(max_order);

	while (done < count) {
		struct page *block;

		order = min_t(unsigned int, order, ilog2(count - done));
		block = alloc_pages_node(node, order ? block_gfp : gfp, order);
		if (!block) {
			if (!order--)
				return -ENOMEM;
			continue;
		}
		/* Each page is mapped, counted and freed on its own. */
		split_page(block, order);
		for (size_t i = 0; i < 1UL << order; i++, done++) {
			ring->pages[done] = block + i;
			ring->pages[count + done] = block + i;
			ring->orders[done] = order;
		}
		cond_resched();
	}
	return 0;
}

static void *alloc_shared_page(int node)
{
	struct page *page = alloc_pages_node(node, RING_GFP, 0);

	return page ? page_address(page) : NULL;
}

static int alloc_data(struct profring_ring *ring, gfp_t gfp)
{
	size_t count = data_pages(ring);
	int node = cpu_to_node(ring->cpu);

	ring->pages = kvmalloc_node(2 * count * sizeof(*ring->pages), gfp, node);
	ring->orders = kvmalloc_node(count, gfp, node);
	if (!ring->pages || !ring->orders || alloc_blocks(ring, gfp, node))
		return -ENOMEM;
	ring->data = vmap(ring->pages, 2 * count, VM_MAP, PAGE_KERNEL);
	return ring->data ? 0 : -ENOMEM;
}

static int alloc_mapped(struct profring_ring *ring)
{
	ring->cursor.shared = alloc_shared_page(cpu_to_node(ring->cpu));
	ring->tail_page = alloc_shared_page(cpu_to_node(ring->cpu));
	if (!ring->cursor.shared || !ring->tail_page)
		return -ENOMEM;
	ring->shared_tail = &ring->tail_page->tail;
	ring->wake_at = ring->watermark;
	return alloc_data(ring, RING_GFP);
}

static int alloc_overwriting(struct profring_ring *ring, size_t keep, size_t stride, gfp_t gfp)
{
	return profring_overwrite_init(ring, keep, stride, gfp) ?: alloc_data(ring, gfp);
}

static int finish_init(struct profring_ring *ring, int err)
{
	if (err) {
		profring_ring_destroy(ring);
		return err;
	}
	profring_clock_init(&ring->clock, &ring->cursor.anchor);
	return 0;
}

int profring_ring_init(struct profring_ring *ring, const struct profring_add_ring *request)
{
	size_t keep = request->flags & PROFRING_RING_OVERWRITE ? request->size : 0;
	int err;

	if (request->flags & ~PROFRING_RING_OVERWRITE || !is_power_of_2(request->size) ||
	    request->size < PAGE_SIZE || request->size > PROFRING_MAX_RING_SIZE ||
	    request->watermark > request->size / 2)
		return -EINVAL;
	ring->size = request->size + keep;
	ring->watermark = request->watermark ?: request->size / 4;

	err = charge(ring);
	if (!err && keep)
		err = alloc_overwriting(ring, keep, min_t(size_t, keep / 16, SZ_4K), RING_GFP);
	else if (!err)
		err = alloc_mapped(ring);
	return finish_init(ring, err);
}

/* The box is never held for a reader, so it spares only a stride, for an NMI that finds it busy. */
int profring_ring_init_box(struct profring_ring *ring, size_t size)
{
	size_t stride = min_t(size_t, size / 128, SZ_4K);

	ring->size = size;
	return finish_init(ring, alloc_overwriting(ring, size - stride, stride, BOX_GFP));
}

void profring_ring_destroy(struct profring_ring *ring)
{
	vunmap(ring->data);
	for (size_t i = 0; ring->pages && i < data_pages(ring) && ring->pages[i]; i++)
		__free_page(ring->pages[i]);
	if (ring->overwrite)
		profring_overwrite_destroy(ring);
	else
		free_page((unsigned long)ring->cursor.shared);
	free_page((unsigned long)ring->tail_page);
	kvfree(ring->pages);
	kvfree(ring->orders);
	kvfree(ring->chains);
	kvfree(ring->mirror);
	if (ring->mm)
		uncharge(ring);
	*ring = (struct profring_ring){ .cursor.nest = 1,
					.session = ring->session,
					.cpu = ring->cpu };
}

/*
 * A position's address in the kernel's linear map, whose large pages are kinder to the TLB than
 * ring->data is, and how many bytes follow it in the same block.
 */
void *profring_ring_block(const struct profring_ring *ring, u64 position, size_t *left)
{
	size_t offset = profring_ring_offset(ring, position), page = offset >> PAGE_SHIFT;
	size_t block_size = PAGE_SIZE << ring->orders[page];

	*left = block_size - (offset & (block_size - 1));
	return page_address(ring->pages[page]) + offset_in_page(offset);
}

/* Page by page, since a ring may be large enough to hold up the scheduler. */
int profring_ring_copy(const struct profring_ring *ring, void __user *to, u64 from, u64 end)
{
	while (from < end) {
		size_t size = min_t(u64, end - from, PAGE_SIZE - offset_in_page(from)), left;

		/* Checking a copy from the other mapping would take a lock that any CPU may hold. */
		if (copy_to_user(to, profring_ring_block(ring, from, &left), size))
			return -EFAULT;
		to += size;
		from += size;
		cond_resched();
	}
	return 0;
}
