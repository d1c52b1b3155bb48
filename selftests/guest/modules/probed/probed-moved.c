// SPDX-License-Identifier: GPL-2.0
/* Another build of probed-types.c, in which a member has moved. A test gives it that module's name. */
#define MOVED
#include "probed-types.c" // NOLINT(bugprone-suspicious-include)
