// SPDX-License-Identifier: GPL-2.0
/* profring_printk() of each kind of format, beside what the kernel's own snprintf() makes of it. */
#include <linux/err.h>
#include <linux/profring.h>

#include "probe.h"

#define BOTH(...)                                                            \
	do {                                                                 \
		profring_printk(__VA_ARGS__);                                \
		snprintf(request->text, sizeof(request->text), __VA_ARGS__); \
		return 0;                                                    \
	} while (0)

static const u8 bytes[16] = { 192, 168, 0, 1, 0xab, 0xcd };

static int write_numbers(struct probe_message *request, int n)
{
	switch (request->index) {
	case 0:
		BOTH("irq %u status %#x", n, 0x80000000U + n);
	case 1:
		BOTH("no arguments, 100%% plain");
	case 2:
		BOTH("%d %5i|%-5hd|%hhu %lld %#llo %zu %c %08X", -n, n, (short)-n, (u8)n, -1LL - n,
		     ~0ULL, sizeof(n), 'z', n);
	case 3:
		BOTH("%*d|%*d|%.*u", 6, n, -6, n, 4, n);
	case 4:
		BOTH("%px %pe %pe", (void *)0x1234L, ERR_PTR(-EIO), ERR_PTR(-4000));
	case 5:
		BOTH("%d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d", 1, 2, 3, 4, 5, 6, 7, 8, 9,
		     10, 11, 12, 13, 14, 15, n);
	}
	return -ENOENT;
}

int probe_message(struct probe_message *request)
{
	const char unended[4] = { 'a', 'b', 'c', 'd' }, *none = NULL;
	phys_addr_t address = 0xfee00000;
	int n = request->number;

	OPTIMIZER_HIDE_VAR(none);
	switch (request->index) {
	case 6:
		BOTH("%s|%s|%8s|%-8s|%s %d", "", "seven77", "eight888", "x", none, n);
	case 7:
		BOTH("%.4s %.*s %*.*s %d", unended, 2, unended, 6, 3, unended, n);
	case 8:
		BOTH("%pI4 %pM %20pI4|%pa %pUb %d", bytes, bytes, bytes, &address, bytes, n);
	case 9:
		BOTH("%*ph|%*ph|%3phN %ps %d", 6, bytes, 0, bytes, bytes, probe_message, n);
	case PROBE_MESSAGES:
		profring_printk(KERN_ERR "%s%s|%d\n", request->text, request->text, n);
		return 0;
	}
	return write_numbers(request, n);
}
