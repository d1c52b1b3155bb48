// SPDX-License-Identifier: GPL-2.0
/* Who may sample.  A kernel counter skips the checks of perf_event_open, so they are made here. */
#include <linux/capability.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/security.h>

#include "compat.h"
#include "permission.h"

#define PARANOID "perf_event_paranoid"

/*
 * The variable is not exported, so its file is read.  The caller chooses what is mounted there:
 * anything but the real file counts as the highest level.
 */
static int paranoia(void)
{
	struct file *file = filp_open("/proc/sys/kernel/" PARANOID, O_RDONLY | O_NONBLOCK, 0);
	char text[16] = {};
	loff_t position = 0;
	int level;

	if (IS_ERR(file))
		return INT_MAX;
	if (file_inode(file)->i_sb->s_magic != PROC_SUPER_MAGIC ||
	    strcmp(file->f_path.dentry->d_name.name, PARANOID) ||
	    kernel_read(file, text, sizeof(text) - 1, &position) <= 0 ||
	    kstrtoint(text, 10, &level))
		level = INT_MAX;
	filp_close(file, NULL);
	return level;
}

int profring_may_sample(const struct perf_event_attr *attr, bool all_tasks)
{
	bool kernel_chain =
		attr->sample_type & PERF_SAMPLE_CALLCHAIN && !attr->exclude_callchain_kernel;

	if (!perfmon_capable())
		return -EACCES;
	if (!ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN) && paranoia() > PROFRING_MAX_PARANOIA)
		return -EACCES;
	return security_locked_down(LOCKDOWN_PERF) ?:
		       profring_perf_allow(!attr->exclude_kernel || kernel_chain, all_tasks);
}
