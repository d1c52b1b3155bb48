# SPDX-License-Identifier: GPL-2.0
# Include this in a driver's Kbuild file. The driver and its subfolders then find profring's
# headers, and their TRACE_EVENTs can write straight to profring's rings.

profring-module := $(abspath $(dir $(lastword $(MAKEFILE_LIST))))

subdir-ccflags-y += -I$(profring-module)/include -I$(profring-module)/../uapi

# direct/trace/perf.h must be found before the kernel's. It reads a driver's header by a path that
# may be relative to the kernel's include/trace.
NOSTDINC_FLAGS += -I$(profring-module)/direct -idirafter $(srctree)/include/trace

ifeq ($(PROFRING_DEBUG_PRINTS),y)
include $(profring-module)/debug_prints.mk
endif
