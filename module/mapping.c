// SPDX-License-Identifier: GPL-2.0
/*
 * The reader's view.  Each CPU has a range of the file's offsets:
 *
 *	| tail page | head page | data pages ... | the same again ... |
 *	  writable    <------------------- read-only ---------------->
 *
 * Pages are found by offset when they are touched, and a mapping holds the file, and so the
 * session.  Forking, splitting and moving a mapping therefore need no code here.
 */
#include <linux/mm.h>

#include "compat.h"
#include "mapping.h"
#include "session.h"

#define CPU_SHIFT 32
#define CPU_PAGES BIT_ULL(CPU_SHIFT - PAGE_SHIFT)

enum {
	TAIL_PAGE,
	HEAD_PAGE,
	FIRST_DATA_PAGE
};

void profring_mapping_offsets(struct profring_add_ring *request)
{
	u64 start = (u64)request->cpu << CPU_SHIFT;

	request->tail_offset = start + TAIL_PAGE * PAGE_SIZE;
	request->head_offset = start + HEAD_PAGE * PAGE_SIZE;
}

/* The ring that has all of @count pages from @pgoff, if it is one that can be mapped. */
static struct profring_ring *find_ring(struct file *file, pgoff_t pgoff, unsigned long count)
{
	struct profring_ring *ring = profring_session_ring(file->private_data, pgoff / CPU_PAGES);

	if (!ring || ring->overwrite ||
	    pgoff % CPU_PAGES + count > FIRST_DATA_PAGE + 2 * (ring->size >> PAGE_SHIFT))
		return NULL;
	return ring;
}

static vm_fault_t fault(struct vm_fault *vmf)
{
	struct profring_ring *ring = find_ring(vmf->vma->vm_file, vmf->pgoff, 1);
	unsigned long index = vmf->pgoff % CPU_PAGES;

	if (!ring)
		return VM_FAULT_SIGBUS;
	if (index == TAIL_PAGE)
		vmf->page = virt_to_page(ring->tail_page);
	else if (index == HEAD_PAGE)
		vmf->page = virt_to_page(ring->cursor.shared);
	else
		vmf->page = ring->pages[index - FIRST_DATA_PAGE];
	get_page(vmf->page);
	return 0;
}

static const struct vm_operations_struct operations = {
	.fault = fault,
};

int profring_mapping_mmap(struct file *file, struct vm_area_struct *vma)
{
	if (!(vma->vm_flags & VM_MAYSHARE) || !find_ring(file, vma->vm_pgoff, vma_pages(vma)))
		return -EINVAL;
	if (vma->vm_pgoff % CPU_PAGES != TAIL_PAGE || vma_pages(vma) > 1) {
		if (vma->vm_flags & VM_WRITE)
			return -EPERM;
		vm_flags_clear(vma, VM_MAYWRITE);
	}
	vm_flags_set(vma, VM_DONTEXPAND | VM_DONTDUMP);
	vma->vm_ops = &operations;
	return 0;
}
