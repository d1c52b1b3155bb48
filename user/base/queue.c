// SPDX-License-Identifier: GPL-2.0
#include "base/queue.h"

#include "base/clock.h"

/* What a backlog has allocated beyond this is given back. */
#define MAX_SPARE_BYTES (16 << 20)

void queue_free(struct queue *queue)
{
	for (size_t i = queue->first; i < queue->full.len; i++)
		vec_free(&queue->full.items[i]);
	vec_for_each(buffer, &queue->spare)
		vec_free(buffer);
	vec_free(&queue->full);
	vec_free(&queue->spare);
}

/* False once it is @until. */
static bool wait_until(struct queue *queue, u64 until)
{
	struct timespec time = monotonic_deadline(until);

	return !pthread_cond_clockwait(&queue->changed, &queue->lock, CLOCK_MONOTONIC, &time);
}

static struct buffer take_spare(struct queue *queue)
{
	struct buffer *spare = queue->spare.items, oldest;

	if (queue->spare.len <= queue->rest)
		return (struct buffer){};
	if (!queue->rest)
		return spare[--queue->spare.len];
	oldest = *spare;
	memmove(spare, spare + 1, --queue->spare.len * sizeof(*spare));
	return oldest;
}

bool queue_put(struct queue *queue, struct buffer *buffer)
{
	bool open;

	pthread_mutex_lock(&queue->lock);
	queue->bytes += buffer->len;
	vec_push(&queue->full, *buffer);
	*buffer = take_spare(queue);
	queue->spare_bytes -= buffer->room;
	open = !queue->closed;
	pthread_mutex_unlock(&queue->lock);
	pthread_cond_broadcast(&queue->changed);
	return open;
}

bool queue_wait_room(struct queue *queue, u64 until)
{
	bool room;

	pthread_mutex_lock(&queue->lock);
	do
		room = queue->closed || queue->bytes < queue->limit;
	while (!room && wait_until(queue, until));
	pthread_mutex_unlock(&queue->lock);
	return room;
}

static void recycle(struct queue *queue, struct buffer *buffer)
{
	if (buffer->room && queue->spare_bytes + buffer->room <= MAX_SPARE_BYTES) {
		queue->spare_bytes += buffer->room;
		vec_push(&queue->spare, { buffer->items, 0, buffer->room });
		*buffer = (struct buffer){};
	}
	vec_free(buffer);
}

static struct buffer take_first(struct queue *queue)
{
	struct buffer *full = queue->full.items, first = full[queue->first++];

	queue->bytes -= first.len;
	if (2 * queue->first >= queue->full.len) {
		queue->full.len -= queue->first;
		memmove(full, full + queue->first, queue->full.len * sizeof(*full));
		queue->first = 0;
	}
	return first;
}

bool queue_get(struct queue *queue, u64 until, struct buffer *buffer)
{
	bool more;

	pthread_mutex_lock(&queue->lock);
	recycle(queue, buffer);
	queue->idle = true;
	if (!queue->low || queue->bytes < queue->low)
		pthread_cond_broadcast(&queue->changed);
	while (!queue->full.len && !queue->closed && wait_until(queue, until))
		continue;
	queue->idle = false;
	more = queue->full.len || !queue->closed;
	if (queue->full.len)
		*buffer = take_first(queue);
	pthread_mutex_unlock(&queue->lock);
	return more;
}

void queue_hold(struct queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	while (!queue->closed && (!queue->idle || queue->full.len))
		pthread_cond_wait(&queue->changed, &queue->lock);
}

void queue_release(struct queue *queue)
{
	pthread_mutex_unlock(&queue->lock);
}

void queue_close(struct queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	queue->closed = true;
	pthread_mutex_unlock(&queue->lock);
	pthread_cond_broadcast(&queue->changed);
}
