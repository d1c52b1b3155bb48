/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The caller of a kretprobe. Where two of them share a frame, a kernel with rethook gives the later
 * one its trampoline as __probe_ret_ip. The instruction pointer is the true caller for both, so such
 * a probe fetches that, and the field's name leads there.
 */
#ifndef PROFRING_CAPTURE_EVENTS_RETURN_IP_H
#define PROFRING_CAPTURE_EVENTS_RETURN_IP_H

#include "base/buffer.h"
#include "decode/trace/probe-fields.h"

#define PROBE_RETURN_IP PROBE_PREFIX "ret_ip"

/* If the text @format has PROBE_RETURN_IP, gives its offset to __probe_ret_ip. */
void return_ip_redirect_field(struct buffer *format);

/* If @format has PROBE_RETURN_IP, puts that name in @filter, a text for the kernel. */
void return_ip_redirect_filter(const struct event_format *format, struct buffer *filter);

#endif
