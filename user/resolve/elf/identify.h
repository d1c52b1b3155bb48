/* SPDX-License-Identifier: GPL-2.0 */
/* Build ids, and whether a recording was made here. */
#ifndef PROFRING_RESOLVE_ELF_IDENTIFY_H
#define PROFRING_RESOLVE_ELF_IDENTIFY_H

#include "decode/perf/recording.h"

struct build_id_text {
	char hex[2 * BUILD_ID_MAX + 1];
};

struct build_id_text build_id_text(const struct build_id *id);

/* Older recordings pad a short id with zeroes. */
bool build_id_equal(const struct build_id *a, const struct build_id *b);

/* From a file of ELF notes in sysfs. */
bool build_id_read_notes(const char *path, struct build_id *id);

/* Where sysfs has them for the kernel, or for @module ("snd_pcm" or "[snd_pcm]"). Caller frees. */
char *build_id_notes_path(const char *root, const char *module);

/* Of the running kernel, or with @module of that loaded module. False if it has none. */
bool running_build_id(const char *module, struct build_id *id);

/* The recording says that it was made under another kernel release, or on another host. */
bool is_other_release(const struct recording *recording);
bool is_other_host(const struct recording *recording);

#endif
