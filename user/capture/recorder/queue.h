/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Rounds on their way from the thread that drains the rings to the thread that writes. One buffer
 * is filled while the other is read, so the queue holds at most twice its limit and a round.
 */
#ifndef PROFRING_CAPTURE_RECORDER_QUEUE_H
#define PROFRING_CAPTURE_RECORDER_QUEUE_H

#include "base/buffer.h"
#include "capture/session/session.h"

struct queued_round {
	/* Of the records, which follow. */
	size_t size;
	u64 settled;
	bool snapshot;
	/* The writer has asked for this round, to end a file with. */
	bool boundary;
};

struct round_queue {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct buffer filling, reading;
	size_t limit, read_at;
	/* The writer waits for a round; and one side or the other has finished. */
	bool idle, closed;
};

void round_queue_init(struct round_queue *queue, size_t limit);
void round_queue_free(struct round_queue *queue);

/* Copies @round, whether or not there is room. False once the queue is closed. */
bool round_queue_put(struct round_queue *queue, const struct round *round, bool boundary);

/* Waits for room. False if there is none by @until. */
bool round_queue_wait_room(struct round_queue *queue, u64 until);

/* Waits until the writer has taken every round and has come back for more. It stays locked out. */
void round_queue_hold(struct round_queue *queue);
void round_queue_release(struct round_queue *queue);

/**
 * round_queue_get() - wait for the next round
 * @round: is good until the next call; NULL if none has come by @until
 *
 * Return: false once the queue is closed and empty.
 */
bool round_queue_get(struct round_queue *queue, u64 until, const struct queued_round **round);

void round_queue_close(struct round_queue *queue);

#endif
