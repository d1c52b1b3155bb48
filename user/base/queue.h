/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Buffers on their way from one thread to another. They change hands without a copy, and are used
 * again.
 */
#ifndef PROFRING_BASE_QUEUE_H
#define PROFRING_BASE_QUEUE_H

#include <pthread.h>

#include "base/buffer.h"

/* A zeroed queue with a @limit is ready for use. */
struct queue {
	/* The queue has room while it holds fewer bytes than this. */
	size_t limit;
	/* If not 0, a putter that waits for room is woken only below this many bytes. */
	size_t low;
	/*
	 * If not 0, a buffer is used again only when this many wait behind it. Writing to one that is
	 * still in the taker's cache takes several times as long.
	 */
	size_t rest;

	pthread_mutex_t lock;
	pthread_cond_t changed;
	/* The buffers from @first on are waiting to be taken. */
	VEC(struct buffer) full, spare;
	size_t first, bytes, spare_bytes;
	/* The taker is waiting for a buffer; and one side or the other has finished. */
	bool idle, closed;
};

void queue_free(struct queue *queue);

/* Trades @buffer for an empty one, whether or not there is room. False once the queue is closed. */
bool queue_put(struct queue *queue, struct buffer *buffer);

/* Waits for room, or for the queue to be closed. False if neither has come by @until. */
bool queue_wait_room(struct queue *queue, u64 until);

/*
 * Trades @buffer for the oldest that was put, or for an empty one if none has come by @until. False
 * once the queue is closed and empty.
 */
bool queue_get(struct queue *queue, u64 until, struct buffer *buffer);

/* Waits until the taker has had every buffer and is back for more, and keeps it waiting. */
void queue_hold(struct queue *queue);
void queue_release(struct queue *queue);

void queue_close(struct queue *queue);

#endif
