/* SPDX-License-Identifier: GPL-2.0 */
/* In a pid namespace: giving the ids in tracepoints' fields as that namespace knows them. */
#ifndef PROFRING_CAPTURE_BACKEND_PID_MAP_H
#define PROFRING_CAPTURE_BACKEND_PID_MAP_H

#include "capture/backend/perf.h"

struct pid_map;

/* NULL where @perf's session needs none. The session has not started. A failure is a warning. */
struct pid_map *pid_map_new(struct perf *perf);
void pid_map_free(struct pid_map *map);

/* Learns the threads that exist, once the process records have been started. */
void pid_map_scan(struct pid_map *map);

/* Learns the new threads from a round's process records, and takes out those that are its own. */
void pid_map_follow(struct pid_map *map, struct extents *extents);

/* The id for the host's id @host. A NULL @map changes nothing. */
u32 pid_map_find(const struct pid_map *map, u32 host);

/* Replaces the samples of tracepoints in @extents with copies whose ids are translated. */
void pid_map_translate(struct pid_map *map, struct extents *extents);

#endif
