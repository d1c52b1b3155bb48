// SPDX-License-Identifier: GPL-2.0
/* The names of the system libraries and language runtimes that blocker passes over. */
#include "analysis/count/program-code.h"

static const char *const system_libraries[] = {
	"libc.",     "libc-",	 "libc++",  "libstdc++", "libgcc_s", "libpthread", "librt.",
	"librt-",    "libdl.",	 "libdl-",  "libm.",	 "libm-",    "ld-",	   "libaio.",
	"liburing.", "libgomp.", "libjvm.", "libjava.",	 "libnio.",  "libnet.",	   "[vdso",
};

/* Runtimes that are linked into the program itself, or compiled by its JIT. */
static const char *const runtime_functions[] = {
	"std::",      "<std::",	  "core::",    "<core::",	"__gthread_", "__gnu_cxx::",
	"__libc_",    "__futex_", "__lll_",    "__pthread_",	"pthread_",   "__syscall_",
	"runtime.",   "runtime/", "internal/", "syscall.",	"sync.",      "time.Sleep",
	"os.(*File)", "net.(*",	  "java.",     "jdk.internal.", "sun.nio.",
};

static bool has_prefix_among(const char *name, const char *const *prefixes, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (!strncmp(name, prefixes[i], strlen(prefixes[i])))
			return true;
	}
	return false;
}

bool is_program_code(const struct site *site)
{
	return site->level == '.' && site->object &&
	       !has_prefix_among(site->dso, system_libraries, ARRAY_SIZE(system_libraries)) &&
	       !has_prefix_among(site->sym, runtime_functions, ARRAY_SIZE(runtime_functions));
}
