/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which code the samples of a recording touch, so that its names can be kept while they can be had.
 */
#ifndef PROFRING_CAPTURE_ARCHIVE_DSO_HITS_H
#define PROFRING_CAPTURE_ARCHIVE_DSO_HITS_H

#include "capture/archive/archive.h"
#include "capture/recorder/layout.h"

struct usage;

struct usage *usage_new(const struct recording *recording, struct warnings *warnings);
void usage_free(struct usage *usage);

/* For session_identify_with(), with a struct usage as @context. */
void usage_identify(void *context, struct mmap_record *mmap);

/* Takes a record other than a sample. */
void usage_follow(struct usage *usage, const struct record *record);

/*
 * Appends a mapping for each address that a JIT compiler has reused. True while there is one to
 * watch.
 */
bool usage_watch_jit(struct usage *usage, struct buffer *out);

/* Notes the addresses of @record, a sample. */
void usage_note(struct usage *usage, const struct record *record);

/* Like usage_note(), and appends the sample with a user call chain in place of its stack. */
void usage_unwind(struct usage *usage, const struct record *record, struct buffer *out);

/* No more samples are due from before now, so the past may be forgotten. */
void usage_settle(struct usage *usage);

/* Saves what the samples since the last call need, in the cache and in @layout's sections. */
void usage_keep(struct usage *usage, const struct keep_options *options, struct layout *layout);

#endif
