/* SPDX-License-Identifier: GPL-2.0 */
/* The black box that an earlier boot left in reserved memory, any of which may be spoiled. */
#ifndef PROFRING_DECODE_MODULE_MIRROR_H
#define PROFRING_DECODE_MODULE_MIRROR_H

#include "decode/module/blackbox.h"

struct mirror {
	/* The whole reserved memory. */
	struct buffer memory;
	struct profring_mirror_header header;
	/* Some part was not as it was written. */
	bool is_spoiled;
	/* How many more words may be summed in vain, which bounds the time that garbage takes. */
	s64 patience;
};

/* Finds the header in @mirror->memory. False if both of its copies are spoiled. */
bool mirror_find_header(struct mirror *mirror);

/* Gives @box the events and sites that are whole, and a ring for each CPU. */
void mirror_describe(struct mirror *mirror, struct box *box);

/* Appends a CPU's whole records, and as loss all that are missing. */
void mirror_decode(struct mirror *mirror, struct box *box, u32 cpu, struct buffer *out);

#endif
