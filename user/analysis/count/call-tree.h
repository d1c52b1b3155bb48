/* SPDX-License-Identifier: GPL-2.0 */
/* One worker's call trees: a node for each distinct stack, and with GATHER_TIMELINE its times. */
#ifndef PROFRING_ANALYSIS_COUNT_CALL_TREE_H
#define PROFRING_ANALYSIS_COUNT_CALL_TREE_H

#include "analysis/count/dictionary.h"

/*
 * A node's key is a 64-bit hash of the frames from its root down, so a stack that was seen before
 * is found with one lookup rather than one for each frame.
 */
struct callchain_node {
	u64 key;
	/* A root has NO_INDEX, and an index in call_tree.roots. */
	u32 parent, frame;
	struct count self;
};

struct root {
	struct root_key {
		const struct task_entry *task;
		u64 histogram;
	} key;
};

struct node_slice {
	/* A hash of the node's key and the slice's time. */
	u64 key;
	struct slice slice;
};

struct path_frame {
	/* The key of its node. */
	u64 path;
	u32 frame;
};

/* The frames of a stack, outermost first. */
struct path {
	struct path_frame *items;
	size_t len, room;
};

#define PENDING_SAMPLES 8

/* A sample that waits to be counted in the tree. A count of zero marks a free place. */
struct pending_sample {
	struct path frames;
	/* The keys of its node and of its slice. */
	u64 path, slice_key;
	u32 root;
	struct slice slice;
};

/* A zeroed tree is empty, and keeps no times. */
struct call_tree {
	bool keeps_times;
	TABLE(struct callchain_node) nodes;
	TABLE(struct root) roots;
	TABLE(struct node_slice) slices;
	struct pending_sample pending[PENDING_SAMPLES];
	u32 next_pending;
};

/* The node that the stacks of @task hang from. */
u32 call_tree_root(struct call_tree *tree, const struct task_entry *task, u32 histogram);
/* The node of @frame below the node @parent. */
u32 call_tree_child(struct call_tree *tree, u32 parent, u32 frame);

/* Adds @slice to the node that @path leads to from @root, at the latest by call_tree_finish(). */
void call_tree_count(struct call_tree *tree, u32 root, const struct path *path, struct slice slice);
void call_tree_finish(struct call_tree *tree);
void call_tree_free(struct call_tree *tree);

#endif
