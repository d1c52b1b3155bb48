/* SPDX-License-Identifier: GPL-2.0 */
/* Tuning of malloc() for a whole process, so only a tool's main() may ask for it. */
#ifndef PROFRING_BASE_HEAP_H
#define PROFRING_BASE_HEAP_H

/* For a program that fills tens of megabytes in as many milliseconds. Call it before any thread. */
void heap_use_huge_pages(void);

#endif
