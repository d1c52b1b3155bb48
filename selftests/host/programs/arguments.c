// SPDX-License-Identifier: GPL-2.0
/* Calls getpgid() with each number on the command line, as a whole register. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		syscall(SYS_getpgid, strtoull(argv[i], NULL, 0));
	return 0;
}
