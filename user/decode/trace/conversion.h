/* SPDX-License-Identifier: GPL-2.0 */
/* One conversion of the kernel's printf, such as %-08lx or %pI4, from a format that is not trusted. */
#ifndef PROFRING_DECODE_TRACE_CONVERSION_H
#define PROFRING_DECODE_TRACE_CONVERSION_H

#include "base/buffer.h"

#define NO_PRECISION (-1)

struct conversion {
	/* One of "diuxXocsp%". */
	char type;
	/* The letters and digits after %p. */
	char suffix[8];
	bool left, plus, space, alternate, zeroes;
	/* "*": the caller takes the number from an argument, and stores it here. */
	bool width_argument, precision_argument;
	int width, precision;
	/* The most bytes to which either of those pads. */
	int max_padding;
	/* Of an integer argument, in bytes. */
	u8 size;
};

/* @text follows the '%'. Returns the conversion's end, or NULL if it is none that we know. */
const char *conversion_parse(const char *text, unsigned int long_size, struct conversion *spec);

/* For any type but 's'. A pointer comes out as "0x..." or "(nil)". */
void conversion_integer(const struct conversion *spec, u64 value, struct buffer *out);

void conversion_string(const struct conversion *spec, const char *text, size_t len,
		       struct buffer *out);

/* Names kernel addresses for %pS and its kin. */
struct address_names {
	/* The function around @address and how far into it that is, or NULL. */
	const char *(*find)(void *context, u64 address, u64 *offset);
	void *context;
};

/* Whether @spec is %pS, %ps, %pF, %pf or %pB. */
bool conversion_is_symbol(const struct conversion *spec);

/* "name+0x1f" or "name". False, with nothing appended, if @names is NULL or has no name. */
bool conversion_symbol(const struct conversion *spec, u64 address,
		       const struct address_names *names, struct buffer *out);

/**
 * conversion_bytes() - format what a pointer points to: %pI4, %pI6c, %pISpc, %pM, %pU, %*ph, %*pb
 * @swapped: the bytes are of a machine of the other byte order
 *
 * Return: false, with nothing appended, for any other suffix or if @size is too small.
 */
bool conversion_bytes(const struct conversion *spec, const u8 *bytes, size_t size, bool swapped,
		      struct buffer *out);

#endif
