/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Putting right a probe's payload as the kernel has written it.
 *
 * Where memory cannot be read, the kernel leaves a number as an earlier record had it. If the event has
 * a fetcher, each field in memory has a PROBE_KEY, under which capture/probes/fetched.h tells whether
 * it could be read, and has its value. Otherwise capture/probes/witnesses.h tells.
 *
 * Overloads, the functions of a glob and the places of a USDT probe may give one field different
 * types, so the kernel fills it with a whole word, as it does a bit field. Its PROBE_SIZE says which
 * bits are the value, and whether that is signed. A string's PROBE_SIZE is its length, if known.
 *
 * A chain of frame pointers lacks the caller of a function that has no frame, as at its entry and its
 * exits. The payload has that caller: for a program on x86-64 as PROBE_CALLER, and for the kernel as
 * PROBE_KERNEL_CALLER.
 */
#ifndef PROFRING_CAPTURE_PROBES_AMENDMENTS_H
#define PROFRING_CAPTURE_PROBES_AMENDMENTS_H

#include "capture/probes/fetched.h"
#include "decode/trace/fields.h"

struct amendments;

/* Takes over @format, which may be NULL. Returns NULL if its payloads need no amending. */
struct amendments *amendments_new(struct event_format *format);
/* Accepts NULL. */
void amendments_free(struct amendments *amendments);

/* False for a sample of a branch that does not go the way that its site stands for. */
bool amendments_keep(const struct amendments *amendments, const struct sample *sample);

/* Marks what was not read as absent, wipes the hidden strings, and extends the numbers. */
void amendments_apply(const struct amendments *amendments, u8 *raw, u32 size);

/*
 * Does the same for a fetcher's values, in @sample's own payload. Appends to @strings what is to follow
 * that payload, which is at most @room bytes. False if @fetched, which may be NULL, lacks a value.
 */
bool amendments_fetch(const struct amendments *amendments, const struct fetched *fetched,
		      const struct sample *sample, u32 room, struct buffer *strings);

/* After both: shows as cut each string that has a NUL before its length. It adds to @strings likewise. */
void amendments_mark_nuls(const struct amendments *amendments, const struct sample *sample,
			  u32 room, struct buffer *strings);

/* For how many more calls of a chain of tail calls @sample stands. False if @fetched lacks that. */
bool amendments_repeats(const struct amendments *amendments, const struct fetched *fetched,
			const struct sample *sample, u64 *repeats);

/* Makes @field absent in @sample. */
void amendments_drop(const struct field *field, const struct sample *sample);

/* The word that @sample's chain lacks, or 0. Its place is behind the word at the index @after. */
u64 amendments_caller(const struct amendments *amendments, const struct sample *sample, u32 *after);

#endif
