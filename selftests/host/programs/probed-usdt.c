// SPDX-License-Identifier: GPL-2.0
/* USDT probes with every kind of operand. One only fires while its semaphore is raised. */
#define _SDT_HAS_SEMAPHORES 1
#include <sys/sdt.h>

#define SEMAPHORE __attribute__((section(".probes"), used)) volatile unsigned short

SEMAPHORE shop_order__start_semaphore, shop_order__done_semaphore;

struct {
	int first, second;
} totals = { 41, -42 };

int main(int argc, char **argv __attribute__((unused)))
{
	volatile short on_stack = -5;
	char name[] = "Ada";

	for (int i = -argc; i < 2; i++) {
		if (shop_order__start_semaphore)
			STAP_PROBE6(shop, order__start, i, (const char *)name, on_stack, 200,
				    totals.second, (unsigned char)(i - 1));
		STAP_PROBE1(shop, order__done, i);
	}
	STAP_PROBE1(shop, order__done, 99);
	return 0;
}
