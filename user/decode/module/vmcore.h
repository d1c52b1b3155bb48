/* SPDX-License-Identifier: GPL-2.0 */
/* The black box in a machine's crash dump, as a recording. */
#ifndef PROFRING_DECODE_MODULE_VMCORE_H
#define PROFRING_DECODE_MODULE_VMCORE_H

#include "decode/perf/recording.h"

/* Whether a file that begins with these bytes is for vmcore_open(). */
bool vmcore_recognise(const void *start, size_t size);

/**
 * vmcore_open() - find the black box in the seekable file @fd, which stays the caller's
 * @recording: is empty, and gets the events, their formats and the machine's name
 *
 * Return: an unnamed file with the records in a pipe's format, or a negative errno.
 */
int vmcore_open(int fd, const char *name, struct recording *recording, struct warnings *warnings,
		struct error *err);

#endif
