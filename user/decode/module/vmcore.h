/* SPDX-License-Identifier: GPL-2.0 */
/* The black box in a machine's crash dump or in a saved box, as a recording. */
#ifndef PROFRING_DECODE_MODULE_VMCORE_H
#define PROFRING_DECODE_MODULE_VMCORE_H

#include "decode/module/box-reader.h"
#include "decode/perf/recording.h"

/**
 * vmcore_open() - find a part of the black box in the seekable file @fd, which stays the caller's
 * @recording: is empty, and gets the events, their formats and the machine's name
 *
 * Return: an unnamed file with the records in a pipe's format, or a negative errno.
 */
int vmcore_open(int fd, const char *name, enum box_part part, struct recording *recording,
		struct warnings *warnings, struct error *err);

#endif
