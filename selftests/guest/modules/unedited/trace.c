// SPDX-License-Identifier: GPL-2.0
/* Creates the driver's tracepoints, in a file of their own as most drivers do. */
#define CREATE_TRACE_POINTS
#include "trace.h"
