/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a producer is built for: the version of the layout, or no profring at all.  Include
 * <linux/profring.h>, not this.
 */
#ifndef _LINUX_PROFRING_TARGET_H
#define _LINUX_PROFRING_TARGET_H

#include <linux/objtool.h>

/* Raise this with any change to what these headers compile into a producer. */
#ifndef PROFRING_LAYOUT_VERSION
#define PROFRING_LAYOUT_VERSION 2
#endif

#if defined(CONFIG_X86_64) && !defined(CONFIG_UML)
#define __PROFRING_ADDRESS "lea 2f(%%rip), %0\n"
#elif defined(CONFIG_ARM64) && !defined(CONFIG_CPU_BIG_ENDIAN)
#define __PROFRING_ADDRESS "adrp %0, 2f\nadd %0, %0, :lo12:2f\n"
#else
#define __PROFRING_ADDRESS ""
#define __PROFRING_UNSUPPORTED
#endif

/* Where profring.ko cannot run, a portable driver's calls compile to nothing. */
#if !defined(PROFRING_DISABLE) && (defined(__PROFRING_UNSUPPORTED) || !defined(CONFIG_TRACEPOINTS))
#define PROFRING_DISABLE
#endif

/* Tells objtool that a site's ip is never jumped to. */
#ifdef ANNOTATE_NOENDBR
#define __PROFRING_NO_JUMPS ANNOTATE_NOENDBR "\n"
#else
#define __PROFRING_NO_JUMPS
#endif

#endif /* _LINUX_PROFRING_TARGET_H */
