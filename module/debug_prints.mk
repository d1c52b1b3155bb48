# SPDX-License-Identifier: GPL-2.0
# PROFRING_DEBUG_PRINTS: puts headers before the kernel's, which redefine dev_dbg() and its kin.
#
# A header that is forced in with -include would come before the driver's own pr_fmt() and DEBUG.
LINUXINCLUDE := -I$(dir $(lastword $(MAKEFILE_LIST)))include/debug_prints $(LINUXINCLUDE)
