// SPDX-License-Identifier: GPL-2.0
/* Passes good, null and unmapped buffers to a write() that fails, or texts of the given lengths. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

struct message {
	int id;
	const char *text;
};

__attribute__((weak)) int send(const void *message)
{
	return syscall(SYS_write, -1, message, 77) < 0;
}

int main(int argc, char **argv)
{
	void *wild = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char ada[] = "Ada", empty[] = "";

	for (int i = 1; i < argc; i++) {
		size_t len = strtoul(argv[i], NULL, 10);
		char *text = calloc(len + 1, 1);

		send(memset(text, 'a', len));
		free(text);
	}
	if (argc > 1)
		return 0;
	send(&(struct message){ 7, ada });
	send(NULL);
	send(wild);
	send(&(struct message){ 0, empty });
	return !send(&(struct message){ -1, NULL });
}
