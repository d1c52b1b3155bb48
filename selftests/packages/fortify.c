// SPDX-License-Identifier: GPL-2.0
/*
 * Debian has elfutils and zlib only as built for glibc. These are the calls of glibc's own that
 * their static libraries make, so that the test can link them with musl.
 */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define UNUSED __attribute__((unused))

#define FORMAT_WITH(call)       \
	va_list args;           \
	int length;             \
                                \
	va_start(args, format); \
	length = call;          \
	va_end(args);           \
	return length

int __asprintf_chk(char **to, int flag UNUSED, const char *format, ...)
{
	FORMAT_WITH(vasprintf(to, format, args));
}

int __snprintf_chk(char *to, size_t size, int flag UNUSED, size_t room UNUSED, const char *format,
		   ...)
{
	FORMAT_WITH(vsnprintf(to, size, format, args));
}

int __sprintf_chk(char *to, int flag UNUSED, size_t room UNUSED, const char *format, ...)
{
	FORMAT_WITH(vsprintf(to, format, args));
}

int __printf_chk(int flag UNUSED, const char *format, ...)
{
	FORMAT_WITH(vprintf(format, args));
}

int __fprintf_chk(FILE *to, int flag UNUSED, const char *format, ...)
{
	FORMAT_WITH(vfprintf(to, format, args));
}

int __vsnprintf_chk(char *to, size_t size, int flag UNUSED, size_t room UNUSED, const char *format,
		    va_list args)
{
	return vsnprintf(to, size, format, args);
}

char *__stpcpy_chk(char *to, const char *from, size_t room UNUSED)
{
	return stpcpy(to, from);
}

char *__strcpy_chk(char *to, const char *from, size_t room UNUSED)
{
	return strcpy(to, from);
}

char *__strcat_chk(char *to, const char *from, size_t room UNUSED)
{
	return strcat(to, from);
}

/* libdw calls this when it is out of memory. */
void error(int status, int number UNUSED, const char *format, ...)
{
	fprintf(stderr, "%s\n", format);
	exit(status);
}
