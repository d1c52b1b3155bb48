/* SPDX-License-Identifier: GPL-2.0 */
/* Names for the addresses in a sample. */
#ifndef PROFRING_ANALYSIS_STREAM_FRAMES_H
#define PROFRING_ANALYSIS_STREAM_FRAMES_H

#include "analysis/stream/stream.h"

#define FRAME_SLOTS 1024

struct frame {
	u64 ip;
	/* In @object; @ip where there is none. */
	u64 addr;
	/* From the start of the function that holds it, which for inlined code is the real one. */
	u64 offset;
	/* May be NULL. */
	struct object *object;
	/*
	 * Demangled, or "[unknown]". Equal names have one address, for as long as the namer lives.
	 */
	const char *name;
	/*
	 * Below FRAME_SLOTS. With @serial, unless that is 0, it lets a printer keep its text for
	 * this.
	 */
	u32 slot;
	bool named, inlined;
	u64 serial;
};

struct frames {
	struct frame *items;
	size_t len, room;
};

static inline const char *frame_dso(const struct frame *frame)
{
	return frame->object ? frame->object->desc.name : "[unknown]";
}

struct namer;

struct namer *namer_new(const struct recording *recording);
void namer_free(struct namer *namer);

/* The sample's own address. */
void namer_sample(struct namer *namer, const struct item *item, struct frame *frame);

/* Any address that the item's thread could see: its process's, else the kernel's. */
void namer_address(struct namer *namer, const struct item *item, u64 ip, struct frame *frame);

/*
 * The call chain, innermost first, unwound if need be. Empty without one; good until the next call.
 */
const struct frames *namer_chain(struct namer *namer, const struct item *item);

#endif
