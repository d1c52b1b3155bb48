/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PROFRING_OUTPUT_H
#define _PROFRING_OUTPUT_H

#include "ring.h"
#include "source.h"

int profring_output_prepare(struct profring_ring *ring, const struct profring_source *source);

#endif /* _PROFRING_OUTPUT_H */
