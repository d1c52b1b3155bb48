// SPDX-License-Identifier: GPL-2.0
#include "capture/recorder/queue.h"

/* A buffer that a backlog has grown past this is given back. */
#define MAX_IDLE_ROOM (16 << 20)

void round_queue_init(struct round_queue *queue, size_t limit)
{
	*queue = (struct round_queue){ .limit = limit };
	pthread_mutex_init(&queue->lock, NULL);
	pthread_cond_init(&queue->changed, NULL);
}

void round_queue_free(struct round_queue *queue)
{
	pthread_cond_destroy(&queue->changed);
	pthread_mutex_destroy(&queue->lock);
	vec_free(&queue->filling);
	vec_free(&queue->reading);
}

/* False once it is @until. */
static bool wait_until(struct round_queue *queue, u64 until)
{
	struct timespec time = { (time_t)(until / NSEC_PER_SEC), (long)(until % NSEC_PER_SEC) };

	return !pthread_cond_clockwait(&queue->changed, &queue->lock, CLOCK_MONOTONIC, &time);
}

bool round_queue_put(struct round_queue *queue, const struct round *round, bool boundary)
{
	struct queued_round head = { 0, round->settled, round->snapshot, boundary };
	bool open;

	for (size_t i = 0; i < round->count; i++)
		head.size += round->extents[i].size;
	pthread_mutex_lock(&queue->lock);
	vec_reserve(&queue->filling, sizeof(head) + head.size);
	buffer_add(&queue->filling, &head, sizeof(head));
	for (size_t i = 0; i < round->count; i++)
		buffer_add(&queue->filling, round->extents[i].data, round->extents[i].size);
	open = !queue->closed;
	pthread_mutex_unlock(&queue->lock);
	pthread_cond_broadcast(&queue->changed);
	return open;
}

bool round_queue_wait_room(struct round_queue *queue, u64 until)
{
	bool room;

	pthread_mutex_lock(&queue->lock);
	do
		room = queue->closed || queue->filling.len < queue->limit;
	while (!room && wait_until(queue, until));
	pthread_mutex_unlock(&queue->lock);
	return room;
}

void round_queue_hold(struct round_queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	while (!queue->closed && (!queue->idle || queue->filling.len))
		pthread_cond_wait(&queue->changed, &queue->lock);
}

void round_queue_release(struct round_queue *queue)
{
	pthread_mutex_unlock(&queue->lock);
}

/* Takes what has been filled. Returns whether more may come. */
static bool swap_buffers(struct round_queue *queue, u64 until)
{
	struct buffer spare = queue->reading;
	bool open;

	if (spare.room > MAX_IDLE_ROOM && spare.len < spare.room / 8)
		vec_free(&spare);
	spare.len = queue->read_at = 0;
	pthread_mutex_lock(&queue->lock);
	queue->idle = true;
	pthread_cond_broadcast(&queue->changed);
	while (!queue->filling.len && !queue->closed && wait_until(queue, until))
		continue;
	queue->idle = false;
	queue->reading = queue->filling;
	queue->filling = spare;
	open = !queue->closed;
	pthread_mutex_unlock(&queue->lock);
	return open;
}

bool round_queue_get(struct round_queue *queue, u64 until, const struct queued_round **round)
{
	bool open = queue->read_at < queue->reading.len || swap_buffers(queue, until);

	*round = NULL;
	if (!queue->reading.len)
		return open;
	*round = (const void *)(queue->reading.items + queue->read_at);
	queue->read_at += sizeof(**round) + (*round)->size;
	return true;
}

void round_queue_close(struct round_queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	queue->closed = true;
	pthread_mutex_unlock(&queue->lock);
	pthread_cond_broadcast(&queue->changed);
}
