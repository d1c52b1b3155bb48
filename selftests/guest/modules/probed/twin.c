// SPDX-License-Identifier: GPL-2.0
/* The second of two static functions that have one name. */
#include <linux/cpumask.h>

#include "probed.h"

static KEPT void probed_twin(void)
{
	WRITE_ONCE(probed_sink, 2);
}

void probed_other_file(void)
{
	probed_twin();
	/* The address of one of the kernel's variables is a relocation that libdw cannot apply. */
	WRITE_ONCE(probed_sink, (long)cpumask_of(0));
}
