// SPDX-License-Identifier: GPL-2.0
/* Forks 100 children, four at a time, each of which calls request() five times. */
#include <sys/wait.h>
#include <unistd.h>

/* A weak function might be replaced, so the compiler neither inlines nor specialises it. */
__attribute__((weak)) void request(void)
{
	usleep(200);
}

int main(void)
{
	/* A server takes a while to start. */
	usleep(300000);
	for (int i = 0; i < 100; i++) {
		if (!fork()) {
			for (int j = 0; j < 5; j++)
				request();
			_exit(0);
		}
		if (i >= 3)
			wait(NULL);
	}
	while (wait(NULL) > 0)
		;
	return 0;
}
