/* SPDX-License-Identifier: GPL-2.0 */
/* The symbolizer's former names, until its users have moved to resolve/symbolizer.h. */
#ifndef PROFRING_ANALYSIS_STREAM_FRAMES_H
#define PROFRING_ANALYSIS_STREAM_FRAMES_H

#include "analysis/stream/stream.h"
#include "resolve/symbolizer.h"

#define namer symbolizer
#define namer_new(recording) symbolizer_new(recording, RESOLVE_INLINES, 0)
#define namer_free symbolizer_free
#define namer_sample(s, item, frame) \
	symbolize_sample(s, &(item)->actor->view, &(item)->sample, frame)
#define namer_address(s, item, ip, frame) symbolize_address(s, &(item)->actor->view, ip, frame)
#define namer_chain(s, item) symbolize_chain(s, &(item)->actor->view, &(item)->sample)

#endif
