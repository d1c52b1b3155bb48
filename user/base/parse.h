/* SPDX-License-Identifier: GPL-2.0 */
/* Values that people type. Each failure is an EUSAGE that begins with @what, the flag's name. */
#ifndef PROFRING_BASE_PARSE_H
#define PROFRING_BASE_PARSE_H

#include "base/error.h"

struct words {
	char **items;
	size_t len, room;
};

/*
 * Adds the items of a comma-separated list, without the blanks around them or empty ones. A comma
 * within brackets, as in a C++ name, separates nothing.
 */
void words_split(struct words *words, const char *list);
bool words_contain(const struct words *words, const char *word);
void words_free(struct words *words);

int parse_u64(const char *what, const char *text, u64 least, u64 most, u64 *value,
	      struct error *err);
int parse_double(const char *what, const char *text, double least, double most, double *value,
		 struct error *err);

#define MAX_CPUS 16384

struct cpu_mask {
	u64 bits[MAX_CPUS / 64];
};

static inline bool cpu_mask_has(const struct cpu_mask *mask, u32 cpu)
{
	return cpu < MAX_CPUS && mask->bits[cpu / 64] >> cpu % 64 & 1;
}

/* Adds the CPUs of a list such as "0-3, 8". */
int parse_cpus(const char *what, const char *list, struct cpu_mask *mask, struct error *err);

#endif
