/* SPDX-License-Identifier: GPL-2.0 */
/* What producers call when they cannot write to a ring by themselves. */
#ifndef _PROFRING_OUTPUT_H
#define _PROFRING_OUTPUT_H

#include <linux/profring.h>

extern const struct profring_ops profring_ops;

#endif /* _PROFRING_OUTPUT_H */
