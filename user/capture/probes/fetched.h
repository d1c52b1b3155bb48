/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the programs of capture/probes/fetcher.h have read, until the samples come that it belongs to.
 *
 * A program runs just before the kernel makes the probe's sample. It writes each value to BPF's own
 * ring, with the time and the thread. So a sample's value is its thread's last before the sample.
 */
#ifndef PROFRING_CAPTURE_PROBES_FETCHED_H
#define PROFRING_CAPTURE_PROBES_FETCHED_H

#include "base/types.h"

/* A piece has what a string has in one aligned block of this size, which lies within a page. */
#define PIECE_BLOCK 256

/* A key that a program has worked out has this bit, which none from fetched_new_key() has. */
#define COMPUTED_KEY (1U << 31)

/* A record of the ring: a whole value, or a part of a long string. */
struct piece {
	u64 time;
	/* The thread's id in the first pid namespace; for an idle thread, the CPU's complement. */
	u32 thread;
	/* Stands for one field at one place. It is never 0. */
	u32 key;
	/* How many pieces of the value have come before. */
	u32 index;
	/* Negative if the memory cannot be read. */
	s32 error;
	/* The bytes of the block from the string's NUL on. With none, the string goes on. */
	u32 unused, reserved;
	/* A string or a number, and one more byte. */
	char text[];
};

/* For the programs. */
struct fetched_maps {
	int ring;
	/* The reader is woken once the ring holds this many bytes. */
	u32 watermark;
	/* For each CPU, a u64: the time of the first piece that has found no room, or 0. */
	int overflows;
};

enum fetch_outcome {
	/* The ring had no room, or the value has been forgotten. */
	FETCH_MISSING,
	FETCH_UNREADABLE,
	/* The string goes on after @text. */
	FETCH_CUT,
	FETCH_WHOLE,
};

struct fetched_value {
	enum fetch_outcome outcome;
	/* Without a NUL. It lasts until the next call that changes the values. */
	const char *text;
	u32 len;
};

struct fetched;

/* The ring gets room for @cpu_size bytes from each CPU. Returns 0 or a negative errno. */
int fetched_open(struct fetched **fetched, u64 cpu_size);
/* Accepts NULL. */
void fetched_close(struct fetched *fetched);

const struct fetched_maps *fetched_maps(const struct fetched *fetched);
u32 fetched_new_key(struct fetched *fetched);

/* A descriptor that becomes readable when fetched_drain() is due. */
int fetched_fd(const struct fetched *fetched);

/* Takes in the values of all samples that have been made so far. */
void fetched_drain(struct fetched *fetched);

/* The value for a sample of @time. @tid is its common_pid. */
struct fetched_value fetched_find(const struct fetched *fetched, u32 key, u32 tid, u32 cpu,
				  u64 time);

/* Frees the values of the samples before @settled, and later ones too if memory requires it. */
void fetched_forget(struct fetched *fetched, u64 settled);

#endif
