/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Failures and warnings, in words. The library prints neither: a call that fails returns a
 * negative errno or NULL and fills in the caller's struct error, and the tool shows it.
 */
#ifndef PROFRING_BASE_ERROR_H
#define PROFRING_BASE_ERROR_H

#include <errno.h>
#include <pthread.h>

#include "base/vec.h"

/* The code of an error in what the user typed. Tools exit with status 2 for it. */
#define EUSAGE EBADRQC

struct error {
	/* A positive errno. */
	int code;
	/* One line: the cause, then the remedy where there is one. */
	char text[1024];
};

void error_format(struct error *err, int code, const char *format, ...) __printf(3, 4);

/* Fills in @err and gives -@code. The format may use %m, which then describes @code. */
#define error_set(err, code, ...)                           \
	({                                                  \
		int error_code = (code);                    \
		error_format(err, error_code, __VA_ARGS__); \
		error_code > 0 ? -error_code : -EIO;        \
	})

/* Safe to add to from several threads. A zeroed list is empty. */
struct warnings {
	char **items;
	size_t len, room;
	pthread_mutex_t lock;
};

/* False if the warning is dropped: the list has it already, or has a thousand. */
bool warnings_add(struct warnings *list, const char *format, ...) __printf(2, 3);
/* Moves all that @list has to the end of @taken, which no other thread may be using. */
void warnings_take(struct warnings *list, struct warnings *taken);
void warnings_free(struct warnings *list);

#endif
