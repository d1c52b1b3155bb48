// SPDX-License-Identifier: GPL-2.0
/* Formats the message of a profring_printk() from its stored arguments. */
#include "decode/trace/printk.h"

#include <linux/profring_abi.h>

#include "decode/trace/conversion.h"
#include "decode/perf/cursor.h"

/* With its NUL and its __data_loc word, the message is then a typed event's largest payload. */
#define MAX_MESSAGE (PROFRING_MAX_PAYLOAD - sizeof(u32) - 1)
/* The kernel's error pointers are the last this many addresses. */
#define MAX_ERRNO 4095
/* From here on, the numbers are those that the kernel keeps from programs. */
#define FIRST_INTERNAL_ERRNO 512

static void put_text(const struct conversion *spec, struct cursor *args, struct buffer *out)
{
	size_t len = strnlen((const char *)args->next, args->left);
	const char *text = cursor_take(args, ALIGN(len + 1, 8));

	if (text && spec->type == 's')
		conversion_string(spec, text, len, out);
	else if (text)
		buffer_add(out, text, len);
}

static const char *errno_name(u64 number)
{
	static const char *const names[] = {
#include "errno-names.h"
	};
	static const char *const internal[] = {
		"-ERESTARTSYS",
		"-ERESTARTNOINTR",
		"-ERESTARTNOHAND",
		"-ENOIOCTLCMD",
		"-ERESTART_RESTARTBLOCK",
		"-EPROBE_DEFER",
		"-EOPENSTALE",
		"-ENOPARAM",
		NULL,
		"-EBADHANDLE",
		"-ENOTSYNC",
		"-EBADCOOKIE",
		"-ENOTSUPP",
		"-ETOOSMALL",
		"-ESERVERFAULT",
		"-EBADTYPE",
		"-EJUKEBOX",
		"-EIOCBQUEUED",
		"-ERECALLCONFLICT",
	};

	if (number - FIRST_INTERNAL_ERRNO < ARRAY_SIZE(internal))
		return internal[number - FIRST_INTERNAL_ERRNO];
	return number < ARRAY_SIZE(names) ? names[number] : NULL;
}

/* A plain %p is not hashed: whoever reads the record can read its ip too. */
static void put_pointer(struct conversion *spec, u64 value, struct buffer *out)
{
	bool is_error = *spec->suffix == 'e' && value >= -(u64)MAX_ERRNO;
	const char *name = is_error ? errno_name(-value) : NULL;

	if (name)
		return conversion_string(spec, name, strlen(name), out);
	spec->type = is_error ? 'd' : 'x';
	if (!is_error && !spec->width && !spec->width_argument) {
		spec->width = 2 * sizeof(value);
		spec->zeroes = true;
	}
	conversion_integer(spec, value, out);
}

static void put_conversion(struct conversion *spec, struct cursor *args, struct buffer *out)
{
	bool formatted = spec->type == 'p' && !profring_pointer_is_stored(*spec->suffix);
	size_t start = out->len;

	/* A right-aligned argument lies past the cut whenever the kernel's would. */
	spec->max_padding = UINT16_MAX;
	if (spec->width_argument)
		spec->width = (int)cursor_u64(args);
	if (spec->precision_argument)
		spec->precision = min(max((int)cursor_u64(args), 0), INT16_MAX);
	if (spec->type == '%')
		buffer_putc(out, '%');
	else if (spec->type == 's' || formatted)
		put_text(spec, args, out);
	else if (spec->type == 'p')
		put_pointer(spec, cursor_u64(args), out);
	else
		conversion_integer(spec, cursor_u64(args), out);
	if (args->overrun && spec->type != '%') {
		out->len = start;
		buffer_puts(out, "(missing)");
	}
}

void printk_format(struct buffer *out, const char *format, const void *args, size_t size)
{
	struct cursor cursor = { .next = args, .left = size };
	size_t limit = out->len + MAX_MESSAGE;

	while (*format && out->len <= limit) {
		const char *percent = strchrnul(format, '%'), *end;
		struct conversion spec;

		buffer_add(out, format, percent - format);
		end = *percent ? conversion_parse(percent + 1, sizeof(u64), &spec) : NULL;
		/* The kernel, too, takes no argument after a conversion that it does not know. */
		if (!end) {
			buffer_puts(out, percent);
			break;
		}
		put_conversion(&spec, &cursor, out);
		format = end;
	}
	if (out->len > limit) {
		out->len = limit - strlen("...");
		buffer_puts(out, "...");
	}
}
