// SPDX-License-Identifier: GPL-2.0
#include "capture/session/command.h"

#include <fcntl.h>
#include <linux/close_range.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/thread.h"

#define PATIENCE_MS 3000

/* The shell's statuses. */
#define STATUS_NOT_RUNNABLE 126
#define STATUS_NOT_FOUND 127
#define STATUS_SIGNAL 128

static _Noreturn void run_when_released(int gate, int failure, char *const *argv, bool to_stderr)
{
	int code;
	char go;

	if (TEMP_FAILURE_RETRY(read(gate, &go, 1)) != 1)
		_exit(0);
	if (to_stderr)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	execvp(argv[0], argv);
	code = errno;
	if (write(failure, &code, sizeof(code)) < 0)
		_exit(STATUS_NOT_RUNNABLE);
	_exit(code == ENOENT || code == ENOTDIR ? STATUS_NOT_FOUND : STATUS_NOT_RUNNABLE);
}

static void close_pipes(const struct command *command)
{
	close(command->gate[0]);
	close(command->gate[1]);
	close(command->failure);
}

/*
 * Has the kernel send the command SIGTERM when this process dies or execs: whichever end of a pipe
 * closes first signals the owner of the other end. The pipe is in a table of descriptors that is
 * this thread's alone, so that no child of fork() holds it open. PR_SET_PDEATHSIG would not outlast
 * the command's change of user.
 */
static void *hold_lifeline(void *context)
{
	struct command *command = context;
	int ends[2] = { -1, -1 };

	close_range(0, ~0U, CLOSE_RANGE_UNSHARE);
	command->tie_error = pipe2(ends, O_CLOEXEC) ? errno : 0;
	for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
		fcntl(ends[i], F_SETOWN, command->pid);
		fcntl(ends[i], F_SETSIG, SIGTERM);
		fcntl(ends[i], F_SETFL, O_ASYNC);
	}
	sem_post(&command->tied);
	TEMP_FAILURE_RETRY(sem_wait(&command->untied));
	fcntl(ends[1], F_SETFL, 0);
	close(ends[0]);
	close(ends[1]);
	return NULL;
}

static bool tie_to_process(struct command *command)
{
	int ret;

	sem_init(&command->tied, 0, 0);
	sem_init(&command->untied, 0, 0);
	errno = 0;
	ret = thread_start(&command->lifeline, hold_lifeline, command);
	command->has_lifeline = !ret;
	if (!ret)
		TEMP_FAILURE_RETRY(sem_wait(&command->tied));
	if (!ret || errno != ENOMEM)
		errno = -ret ?: command->tie_error;
	return !errno;
}

static void untie(struct command *command)
{
	if (!command->has_lifeline)
		return;
	sem_post(&command->untied);
	pthread_join(command->lifeline, NULL);
}

int command_fork(struct command *command, char *const *argv, bool to_stderr, struct error *err)
{
	int failure[2] = { -1, -1 }, ret = 0;
	pid_t pid = -1;

	*command = (struct command){ .name = argv[0], .gate = { -1, -1 } };
	if (!pipe2(command->gate, O_CLOEXEC) && !pipe2(failure, O_CLOEXEC))
		pid = fork();
	if (!pid) {
		close(command->gate[1]);
		run_when_released(command->gate[0], failure[1], argv, to_stderr);
	}
	command->pid = max(pid, 0);
	command->failure = failure[0];
	if (pid < 0 || (command->pidfd = (int)syscall(SYS_pidfd_open, pid, 0)) < 0 ||
	    !tie_to_process(command))
		ret = error_set(err, errno, "cannot start %s: %m", argv[0]);
	if (pid < 0)
		close_pipes(command);
	close(failure[1]);
	return ret;
}

int command_release(struct command *command, struct error *err)
{
	int code;

	command->released = true;
	if (write(command->gate[1], "", 1) < 0)
		return error_set(err, errno, "cannot start %s: %m", command->name);
	if (TEMP_FAILURE_RETRY(read(command->failure, &code, sizeof(code))) != sizeof(code))
		return 0;
	/* The child is exiting with the right status, which our SIGTERM must not replace. */
	TEMP_FAILURE_RETRY(poll(&(struct pollfd){ command->pidfd, POLLIN, 0 }, 1, -1));
	if (code == ENOENT)
		return error_set(err, code, "%s: command not found; check its name and PATH",
				 command->name);
	return error_set(err, code, "cannot run %s: %m", command->name);
}

static bool exits_within(const struct command *command, int milliseconds)
{
	struct pollfd exited = { .fd = command->pidfd, .events = POLLIN };

	return TEMP_FAILURE_RETRY(poll(&exited, 1, milliseconds)) > 0;
}

void command_disown(struct command *command)
{
	if (command->pid && !command->reaped) {
		close_pipes(command);
		close(command->pidfd);
	}
	command->reaped = true;
}

int command_finish(struct command *command, struct warnings *warnings)
{
	bool gone = true;
	int status = 0;

	if (!command->pid || command->reaped)
		return command->status;
	command->reaped = true;
	untie(command);
	/* A command that was never released exits at its gate, which another child may hold open. */
	if (!command->released)
		kill(command->pid, SIGKILL);
	close_pipes(command);
	command->terminated = command->released && !exits_within(command, 0);
	if (command->terminated) {
		kill(command->pid, SIGTERM);
		gone = exits_within(command, PATIENCE_MS);
	}
	if (command->pidfd >= 0)
		close(command->pidfd);
	if (gone)
		TEMP_FAILURE_RETRY(waitpid(command->pid, &status, 0));
	else
		warnings_add(warnings, "%s (pid %d) outlives SIGTERM, and is left running",
			     command->name, command->pid);

	if (!WIFSIGNALED(status))
		command->status = WEXITSTATUS(status);
	else if (command->released && (!command->terminated || WTERMSIG(status) != SIGTERM))
		command->status = STATUS_SIGNAL + WTERMSIG(status);
	return command->status;
}
