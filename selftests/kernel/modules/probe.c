// SPDX-License-Identifier: GPL-2.0
/* A producer that writes what the tests ask for, and keeps its own count of it. */
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/profring.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <asm/local64.h>

#include "probe.h"

enum colour {
	NONE = -1,
	RED,
	GREEN
};

DECLARE_PROFRING_TYPED_EVENT(typed, PROFRING_INT(u64, seq), PROFRING_HEX(u32, check),
			     PROFRING_INT(u16, size), PROFRING_INT(u16, depth));
DEFINE_PROFRING_TYPED_EVENT(typed, "probe:typed");

PROFRING_EVENT(shared, "probe:shared", PROFRING_INT(u64, seq), PROFRING_HEX(u32, check),
	       PROFRING_INT(u16, size), PROFRING_INT(u16, depth));

PROFRING_EVENT(kinds, "probe:kinds", PROFRING_INT(s8, small), PROFRING_INT(long, number),
	       PROFRING_BOOL(odd),
	       PROFRING_ENUM(enum colour, colour, { NONE, "none" }, { GREEN, "green" }),
	       PROFRING_ARRAY(u16, triple, 3), PROFRING_ARRAY(char, tag, 4), PROFRING_STRING(text),
	       PROFRING_BYTES(data));
PROFRING_EVENT(clock, "probe:clock", PROFRING_INT(u64, before));
PROFRING_EVENT(empty, "probe:empty");

static DEFINE_PROFRING_EVENT(from_task, "probe:task");
static DEFINE_PROFRING_EVENT(from_softirq, "probe:softirq");
static DEFINE_PROFRING_EVENT(from_irq, "probe:irq");
static DEFINE_PROFRING_EVENT(from_nmi, "probe:nmi");

static struct profring_event many[PROBE_MANY];
static char many_names[PROBE_MANY][16];
static u8 pattern[PROBE_PERIOD + PROFRING_MAX_PAYLOAD + 1];

static DEFINE_PER_CPU(local64_t[PROBE_EVENTS], produced);
static DEFINE_PER_CPU(unsigned int, open_records);

static struct profring_event *event_of(enum probe_event index)
{
	static struct profring_event *const events[] = {
		&from_task, &from_softirq, &from_irq, &from_nmi, &typed, &shared,
	};

	return events[index];
}

static void copy_bytes(struct profring_handle *handle, const struct probe_write *request, u64 seq)
{
	size_t size = request->size - sizeof(struct probe_payload), done = 0;
	const u8 *bytes = pattern + seq % PROBE_PERIOD;

	if (request->flaw == PROBE_STOP_SHORT)
		return;
	if (request->flaw == PROBE_OVERRUN)
		profring_output_copy(handle, bytes + 1, size + 1);
	if (request->flaw == PROBE_SKIP_HALF) {
		done = size / 2;
		profring_output_skip(handle, done);
	}
	while (done < size) {
		size_t piece = min_not_zero(size - done, (size_t)request->piece);

		profring_output_copy(handle, bytes + done, piece);
		done += piece;
	}
}

static int produce_bytes(const struct probe_write *request, const struct probe_payload *payload,
			 void (*inside)(void))
{
	struct profring_handle handle;
	int err = profring_output_begin(&handle, event_of(request->event), request->size);

	if (err)
		return err;
	this_cpu_inc(open_records);
	profring_output_copy(&handle, payload, sizeof(*payload));
	if (inside)
		inside();
	copy_bytes(&handle, request, payload->seq);
	this_cpu_dec(open_records);
	return profring_output_end(&handle);
}

int probe_produce(const struct probe_write *request, void (*inside)(void))
{
	local64_t *count = this_cpu_ptr(&produced[request->event]);
	struct probe_payload payload = {
		.seq = local64_read(count),
		.size = request->size,
		.depth = this_cpu_read(open_records),
	};
	int err;

	payload.check = probe_check(payload.seq);
	if (request->event == PROBE_TYPED)
		err = profring_emit(typed, payload.seq, payload.check, sizeof(payload),
				    payload.depth);
	else if (request->event == PROBE_SHARED)
		err = profring_emit(shared, payload.seq, payload.check, sizeof(payload),
				    payload.depth);
	else
		err = produce_bytes(request, &payload, inside);
	if (!err || err == -ENOSPC)
		local64_inc(count);
	return err;
}

static int write_numbered(const struct probe_write *request)
{
	int err = 0;

	if (request->event >= PROBE_EVENTS || request->size < sizeof(struct probe_payload))
		return -EINVAL;
	for (u32 i = 0; i < request->count; i++) {
		preempt_disable();
		err = probe_produce(request, NULL);
		preempt_enable();
	}
	return err;
}

static noinline int probe_write_kinds(struct probe_kinds *request)
{
	const u16 triple[] = { 1, 2, request->number };
	struct profring_handle handle;
	struct kinds_fields *fields;

	request->text[sizeof(request->text) - 1] = '\0';
	if (!request->in_place)
		return profring_emit(kinds, request->number, request->number, request->number & 1,
				     request->number < 0 ? NONE : GREEN, triple, "full",
				     request->text[0] ? request->text : NULL, pattern,
				     request->data_size);
	fields = profring_reserve(&handle, kinds);
	if (!fields)
		return -ENOSPC;
	fields->number = request->number;
	return profring_output_end(&handle);
}

/* For the shell: echo NUMBER >/sys/module/profring_probe/parameters/kinds */
static int set_kinds(const char *text, const struct kernel_param *param)
{
	struct probe_kinds request = { .data_size = 3, .text = "two words" };

	return kstrtos32(text, 0, &request.number) ?: probe_write_kinds(&request);
}

static const struct kernel_param_ops kinds_ops = { .set = set_kinds };
module_param_cb(kinds, &kinds_ops, NULL, 0200);

static int write_clock(unsigned long count)
{
	int err = 0;

	while (count-- && !err)
		err = profring_emit(clock, ktime_get_ns());
	return err;
}

static int write_many(void)
{
	int err = 0;

	for (u32 i = 0; i < PROBE_MANY; i++) {
		struct profring_handle handle;

		err = profring_output_begin(&handle, &many[i], sizeof(i));
		if (!err) {
			profring_output_copy(&handle, &i, sizeof(i));
			profring_output_end(&handle);
		}
	}
	return err;
}

static int copy_totals(void __user *to)
{
	struct probe_totals totals = {};

	for (unsigned int cpu = 0; cpu < min_t(unsigned int, PROBE_CPUS, nr_cpu_ids); cpu++)
		for (int i = 0; i < PROBE_EVENTS; i++)
			totals.produced[i][cpu] = local64_read(per_cpu_ptr(&produced[i], cpu));
	return copy_to_user(to, &totals, sizeof(totals)) ? -EFAULT : 0;
}

static int write_message(void __user *user)
{
	struct probe_message *request = memdup_user(user, sizeof(*request));
	int err;

	if (IS_ERR(request))
		return PTR_ERR(request);
	request->text[sizeof(request->text) - 1] = '\0';
	err = probe_message(request);
	if (!err && copy_to_user(user, request, sizeof(*request)))
		err = -EFAULT;
	kfree(request);
	return err;
}

static int try_name(struct probe_name *request)
{
	static DEFINE_PROFRING_EVENT(event, "probe:unnamed");
	int err;

	request->name[sizeof(request->name) - 1] = '\0';
	event.name = request->name;
	err = profring_event_register(&event);
	profring_event_unregister(&event);
	return err;
}

static int register_numbered(bool on)
{
	int err = 0;

	for (int i = 0; i < PROBE_EVENTS && !err; i++) {
		if (on)
			err = profring_event_register(event_of(i));
		else
			profring_event_unregister(event_of(i));
	}
	return err;
}

static int register_many(void)
{
	int err = 0;

	for (int i = 0; i < PROBE_MANY && !err; i++) {
		snprintf(many_names[i], sizeof(many_names[i]), "many:%d", i);
		many[i].name = many_names[i];
		err = profring_event_register(&many[i]);
	}
	return err;
}

static long probe_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	union {
		struct probe_write write;
		struct probe_kinds kinds;
		struct probe_name name;
		struct probe_hang hang;
	} request;

	if (_IOC_DIR(command) == _IOC_WRITE &&
	    copy_from_user(&request, (void __user *)argument,
			   min_t(size_t, _IOC_SIZE(command), sizeof(request))))
		return -EFAULT;
	switch (command) {
	case PROBE_WRITE:
		return write_numbered(&request.write);
	case PROBE_KINDS:
		return probe_write_kinds(&request.kinds);
	case PROBE_TOTALS:
		return copy_totals((void __user *)argument);
	case PROBE_HIT:
		probe_hit(PROBE_TASK, argument);
		return 0;
	case PROBE_HITS:
		return probe_copy_hits((void __user *)argument);
	case PROBE_TRY_NAME:
		return try_name(&request.name);
	case PROBE_FLOOD:
		return probe_flood(argument);
	case PROBE_REGISTER:
		return register_numbered(argument);
	case PROBE_TRIGGER:
		profring_trigger(event_of(PROBE_TASK));
		return profring_emit(empty) == -ENOSPC ? -ENOSPC : 0;
	case PROBE_CLOCK:
		return write_clock(argument);
	case PROBE_REGISTER_MANY:
		return register_many();
	case PROBE_WRITE_MANY:
		return write_many();
	case PROBE_HANG:
		return probe_hang(&request.hang);
	case PROBE_IS_HUNG:
		return probe_is_hung();
	case PROBE_MESSAGE:
		return write_message((void __user *)argument);
	}
	return -ENOTTY;
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = probe_ioctl,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "profring_probe",
	.fops = &operations,
};

static void unregister_all(void)
{
	register_numbered(false);
	for (int i = 0; i < PROBE_MANY; i++)
		profring_event_unregister(&many[i]);
	profring_event_unregister(&kinds);
	profring_event_unregister(&clock);
	profring_event_unregister(&empty);
}

static int __init probe_init(void)
{
	int err;

	for (u32 i = 0; i < sizeof(pattern); i++)
		pattern[i] = probe_byte(0, i);
	err = register_numbered(true);
	err = err ?: profring_event_register(&kinds);
	err = err ?: profring_event_register(&clock);
	err = err ?: profring_event_register(&empty);
	err = err ?: misc_register(&device);
	if (err)
		unregister_all();
	return err;
}

static void __exit probe_exit(void)
{
	misc_deregister(&device);
	/* Before the flood ends, so that the events go while they are being written. */
	unregister_all();
	probe_flood(false);
	probe_hang(&(struct probe_hang){});
}

module_init(probe_init);
module_exit(probe_exit);
MODULE_DESCRIPTION("The producer of profring's tests");
MODULE_LICENSE("GPL");
