/* SPDX-License-Identifier: GPL-2.0 */
/* The guest, as the tests need it. */
#ifndef LIB_SYSTEM_H
#define LIB_SYSTEM_H

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <unistd.h>

#include "modules/probe_abi.h"

#define PAGE ((size_t)getpagesize())
#define KIB ((size_t)1024)
#define MSEC 1000000ULL
#define PARAMETERS "/sys/module/profring/parameters/"

/* For helpers, which have no test to report to: ends it, as a failed assertion does. */
#define REQUIRE(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
__attribute__((noreturn)) void fail(const char *file, int line, const char *condition);

/* These two give the result, or a negative errno. */
int call(int fd, unsigned long command, const void *argument);
int write_text(const char *path, const char *text);

long read_number(const char *path, const char *after);
int load_module(const char *name);
int load_module_with(const char *name, const char *parameters);
int unload_module(const char *name);
__u64 now(void);
void pin(int cpu);
void set_online(int cpu, bool online);
bool child_succeeded(int pid);

/* profring_probe.ko */
void probe_load(void);
void probe_unload(void);
int probe(unsigned long command, const void *argument);
int probe_with(unsigned long command, unsigned long argument);
int probe_write(enum probe_event event, size_t size, size_t count);

#endif
