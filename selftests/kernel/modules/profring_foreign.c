// SPDX-License-Identifier: GPL-2.0
/* profring_early.ko as another version of profring would have built it. */
#define PROFRING_LAYOUT_VERSION 0

#include "profring_early.c" /* NOLINT(bugprone-suspicious-include) */
