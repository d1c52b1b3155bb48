// SPDX-License-Identifier: GPL-2.0
#include "base/error.h"

#include "base/buffer.h"

#define MAX_WARNINGS 1000

void error_format(struct error *err, int code, const char *format, ...)
{
	va_list args;

	err->code = errno = code > 0 ? code : EIO;
	va_start(args, format);
	vsnprintf(err->text, sizeof(err->text), format, args);
	va_end(args);
}

static bool listed(const struct warnings *list, const char *text)
{
	vec_for_each(item, list) {
		if (!strcmp(*item, text))
			return true;
	}
	return false;
}

static void unlock(void *lock)
{
	pthread_mutex_unlock(lock);
}

bool warnings_add(struct warnings *list, const char *format, ...)
{
	struct buffer text = {};
	va_list args;
	bool added;

	va_start(args, format);
	buffer_vprintf(&text, format, args);
	va_end(args);

	pthread_mutex_lock(&list->lock);
	added = list->len < MAX_WARNINGS && !listed(list, text.items);
	if (added) {
		undo_if_no_memory(unlock, &list->lock);

		vec_push(list, text.items);
	} else {
		vec_free(&text);
	}
	pthread_mutex_unlock(&list->lock);
	return added;
}

void warnings_take(struct warnings *list, struct warnings *taken)
{
	pthread_mutex_lock(&list->lock);
	vec_for_each(text, list)
		vec_push(taken, *text);
	list->len = 0;
	pthread_mutex_unlock(&list->lock);
}

void warnings_free(struct warnings *list)
{
	vec_for_each(item, list)
		free(*item);
	vec_free(list);
}
