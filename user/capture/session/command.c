// SPDX-License-Identifier: GPL-2.0
#include "capture/session/command.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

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
 * Has the kernel send the command SIGTERM when this process dies. PR_SET_PDEATHSIG would do so
 * when the forking thread exits. Here, whichever end of a pipe closes first signals the owner of
 * the other end.
 */
static bool tie_to_process(struct command *command)
{
	if (pipe2(command->lifeline, O_CLOEXEC))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(command->lifeline); i++) {
		fcntl(command->lifeline[i], F_SETOWN, command->pid);
		fcntl(command->lifeline[i], F_SETSIG, SIGTERM);
		fcntl(command->lifeline[i], F_SETFL, O_ASYNC);
	}
	return true;
}

static void untie(const struct command *command)
{
	fcntl(command->lifeline[1], F_SETFL, 0);
	close(command->lifeline[0]);
	close(command->lifeline[1]);
}

int command_fork(struct command *command, char *const *argv, bool to_stderr, struct error *err)
{
	int failure[2] = { -1, -1 }, ret = 0;
	pid_t pid = -1;

	*command = (struct command){ .name = argv[0], .gate = { -1, -1 }, .lifeline = { -1, -1 } };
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

int command_finish(struct command *command, struct warnings *warnings)
{
	bool gone = true;
	int status = 0;

	if (!command->pid || command->reaped)
		return command->status;
	command->reaped = true;
	untie(command);
	/* A command that was never released exits when its gate closes. */
	close_pipes(command);
	command->terminated = command->released && !exits_within(command, 0);
	if (command->terminated) {
		kill(command->pid, SIGTERM);
		gone = exits_within(command, PATIENCE_MS);
	}
	if (gone)
		TEMP_FAILURE_RETRY(waitpid(command->pid, &status, 0));
	else
		warnings_add(warnings, "%s (pid %d) outlives SIGTERM, and is left running",
			     command->name, command->pid);
	if (command->pidfd >= 0)
		close(command->pidfd);

	if (!WIFSIGNALED(status))
		command->status = WEXITSTATUS(status);
	else if (!command->terminated || WTERMSIG(status) != SIGTERM)
		command->status = STATUS_SIGNAL + WTERMSIG(status);
	return command->status;
}
