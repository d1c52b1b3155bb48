/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's short type names and small macros, for user space. */
#ifndef PROFRING_BASE_TYPES_H
#define PROFRING_BASE_TYPES_H

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef unsigned long long u64;
typedef int32_t s32;
typedef long long s64;

/* For pointers into a recording, where nothing promises alignment. */
typedef u32 __attribute__((aligned(1), may_alias)) unaligned_u32;
typedef u64 __attribute__((aligned(1), may_alias)) unaligned_u64;

#define U32_MAX (~0U)
#define U64_MAX (~0ULL)
/* Times a byte, it gives a word of eight such bytes. */
#define EACH_BYTE 0x0101010101010101ULL
#define NSEC_PER_USEC 1000ULL
#define NSEC_PER_MSEC 1000000ULL
#define NSEC_PER_SEC 1000000000ULL

#define __packed __attribute__((packed))
#define __maybe_unused __attribute__((unused))
#define __noinline __attribute__((noinline))
#define __printf(format_arg, first) __attribute__((format(printf, format_arg, first)))
#define fallthrough __attribute__((fallthrough))
#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define __stringify_1(x) #x
#define __stringify(x) __stringify_1(x)
#define ALIGN(x, power) (((x) + (power)-1) & ~((typeof(x))(power)-1))
#define container_of(ptr, type, member) ((type *)((char *)(ptr)-offsetof(type, member)))

#define min(a, b)                                           \
	({                                                  \
		typeof((a) + (b)) min_a = (a), min_b = (b); \
		min_a < min_b ? min_a : min_b;              \
	})
#define max(a, b)                                           \
	({                                                  \
		typeof((a) + (b)) max_a = (a), max_b = (b); \
		max_a > max_b ? max_a : max_b;              \
	})

/* Three-way comparison, for qsort(). */
#define compare(a, b) (((a) > (b)) - ((a) < (b)))

#endif
