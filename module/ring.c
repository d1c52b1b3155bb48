// SPDX-License-Identifier: GPL-2.0
/* A ring's memory: its pages, their mapping in the kernel, and who pays for them. */
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "ring.h"

/* A ring that cannot be had is an error for its reader, not a reason to kill some process. */
#define RING_GFP (GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOWARN | __GFP_RETRY_MAYFAIL)
#define BLOCK_GFP ((RING_GFP & ~(__GFP_RETRY_MAYFAIL | __GFP_DIRECT_RECLAIM)) | __GFP_NORETRY)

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
static int alloc_blocks(struct profring_ring *ring, int node)
{
	size_t count = data_pages(ring), done = 0;
	unsigned int order = min_t(unsigned int, READ_ONCE(max_order), ilog2(count));

	while (done < count) {
		struct page *block = alloc_pages_node(node, order ? BLOCK_GFP : RING_GFP, order);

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

static int alloc_memory(struct profring_ring *ring)
{
	size_t count = data_pages(ring);
	int node = cpu_to_node(ring->cpu);

	ring->cursor.shared = alloc_shared_page(node);
	ring->tail_page = alloc_shared_page(node);
	ring->pages = kvmalloc_node(2 * count * sizeof(*ring->pages), RING_GFP, node);
	ring->orders = kvmalloc_node(count, RING_GFP, node);
	if (!ring->cursor.shared || !ring->tail_page || !ring->pages || !ring->orders ||
	    alloc_blocks(ring, node))
		return -ENOMEM;
	ring->data = vmap(ring->pages, 2 * count, VM_MAP, PAGE_KERNEL);
	return ring->data ? 0 : -ENOMEM;
}

struct profring_ring *profring_ring_create(const struct profring_add_ring *request)
{
	struct profring_ring *ring;
	int err;

	if (request->flags & ~PROFRING_RING_OVERWRITE || !is_power_of_2(request->size) ||
	    request->size < PAGE_SIZE || request->size > PROFRING_MAX_RING_SIZE ||
	    request->watermark > request->size / 2)
		return ERR_PTR(-EINVAL);
	ring = kzalloc_node(sizeof(*ring), RING_GFP, cpu_to_node(request->cpu));
	if (!ring)
		return ERR_PTR(-ENOMEM);
	ring->cpu = request->cpu;
	ring->keep = request->flags & PROFRING_RING_OVERWRITE ? request->size : 0;
	ring->size = request->size + ring->keep;
	ring->watermark = request->watermark ?: request->size / 4;

	err = charge(ring) ?: alloc_memory(ring);
	if (err) {
		profring_ring_destroy(ring);
		return ERR_PTR(err);
	}
	ring->cursor.wake_at = ring->keep ? U64_MAX : ring->watermark;
	ring->shared_tail = ring->keep ? &ring->oldest : &ring->tail_page->tail;
	profring_clock_init(&ring->clock, &ring->cursor.anchor);
	return ring;
}

void profring_ring_destroy(struct profring_ring *ring)
{
	vunmap(ring->data);
	for (size_t i = 0; ring->pages && i < data_pages(ring) && ring->pages[i]; i++)
		__free_page(ring->pages[i]);
	free_page((unsigned long)ring->cursor.shared);
	free_page((unsigned long)ring->tail_page);
	kvfree(ring->pages);
	kvfree(ring->orders);
	kvfree(ring->chains);
	kvfree(ring->stages);
	if (ring->mm)
		uncharge(ring);
	kfree(ring);
}

/*
 * A position's address in the kernel's linear map, whose large pages are kinder to the TLB than
 * ring->data is, and how many bytes follow it in the same block.
 */
void *profring_ring_block(const struct profring_ring *ring, u64 position, size_t *left)
{
	size_t offset = position & (ring->size - 1), page = offset >> PAGE_SHIFT;
	size_t block_size = PAGE_SIZE << ring->orders[page];

	*left = block_size - (offset & (block_size - 1));
	return page_address(ring->pages[page]) + offset_in_page(offset);
}
