/* SPDX-License-Identifier: GPL-2.0 */
/* The command that a session runs. It is forked early and held, so that events can be set on it. */
#ifndef PROFRING_CAPTURE_SESSION_COMMAND_H
#define PROFRING_CAPTURE_SESSION_COMMAND_H

#include <semaphore.h>
#include <sys/types.h>

#include "base/error.h"

/* A zeroed command is none. */
struct command {
	const char *name;
	pid_t pid;
	/* Readable once it has exited. */
	int pidfd;
	/* A byte in this pipe releases the command. With both ends held, no write gets SIGPIPE. */
	int gate[2];
	/* The errno of a failed exec comes here. */
	int failure;
	/* The thread whose end sends the command SIGTERM, unless it has been told @untied. */
	pthread_t lifeline;
	sem_t tied, untied;
	int tie_error;
	/* @terminated: the command still ran at the end, and was sent SIGTERM. */
	bool has_lifeline, released, reaped, terminated;
	int status;
};

int command_fork(struct command *command, char *const *argv, bool to_stderr, struct error *err);

/* Returns once the command has been executed, or could not be. */
int command_release(struct command *command, struct error *err);

/* In a child of fork(): leaves the command to the parent. */
void command_disown(struct command *command);

/* See session_status(). A command that outlasts SIGTERM by seconds is left running. */
int command_finish(struct command *command, struct warnings *warnings);

#endif
