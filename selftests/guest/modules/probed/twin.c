// SPDX-License-Identifier: GPL-2.0
/* The second of two static functions that have one name. */
#include "probed.h"

static KEPT void probed_twin(void)
{
	WRITE_ONCE(probed_sink, 2);
}

void probed_other_file(void)
{
	probed_twin();
	WRITE_ONCE(probed_sink, 3);
}
