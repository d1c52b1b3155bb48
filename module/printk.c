// SPDX-License-Identifier: GPL-2.0
/* Writes a profring_printk() that follows a pointer, or that a filter or a sample needs as text. */
#include <linux/rculist.h>

#include "output.h"
#include "stage.h"

/* Stages the event's one field, the formatted message.  Returns NULL if there is no room. */
static struct profring_stage *stage_message(const struct profring_record *record,
					    const struct profring_args *args)
{
	struct profring_stage *stage = profring_stage_push(PROFRING_MAX_MESSAGE + args->size);
	const struct profring_message *message = &record->site->message;
	struct profring_text text;
	void *packed;
	u32 length;

	if (!stage)
		return NULL;
	text = (struct profring_text){ stage->payload + sizeof(u32),
				       PROFRING_MAX_MESSAGE - sizeof(u32) };
	packed = stage->payload + PROFRING_MAX_MESSAGE;
	profring_message_pack(message, args, packed);
	profring_message_put(message, &text, packed, args->size, false);
	length = profring_text_end(&text) + 1;
	*(u32 *)stage->payload = length << 16 | (PROFRING_FIELDS_OFFSET + sizeof(u32));
	stage->record = *record;
	stage->record.size = sizeof(u32) + length;
	return stage;
}

/* *@stage is made when the first source needs the text. */
static void printk_to(struct profring_tap *tap, const struct profring_record *record,
		      const struct profring_args *args, struct profring_stage **stage)
{
	const struct profring_source *source = tap->source;
	void *to;

	if (!source->is_dense || rcu_access_pointer(source->filter)) {
		*stage = *stage ?: stage_message(record, args);
		if (!*stage)
			return profring_output_lose(tap);
		if (!profring_output_accepts(source, &(*stage)->record, (*stage)->payload))
			return;
	}
	if (!source->is_dense) {
		profring_output_copy_to(tap, &(*stage)->record, (*stage)->payload);
		return;
	}
	to = profring_output_reserve(tap, record);
	if (to) {
		profring_message_pack(&record->site->message, args, to);
		profring_cursor_leave(tap->cursor);
	}
}

void profring_printk_write(const struct profring_call *call, const u64 *words)
{
	struct profring_record record = { .ip = call->site->ip, .caller = call->caller };
	struct profring_stage *stage = NULL;
	struct profring_source *source;
	struct profring_entry *entry;
	struct profring_args args;

	if (!profring_output_target(call, &entry) || !READ_ONCE(call->site->tag))
		return;
	record.site = profring_site_info(profring_dense_site(call->site->tag));
	record.state = profring_dense_state(1);
	args.words = words;
	args.size = record.site->size;
	if (record.site->message.follows_pointers)
		profring_message_measure(&record.site->message, &args);
	record.size = args.size;
	list_for_each_entry_rcu(source, &entry->sources, in_entry, true) {
		struct profring_tap *tap = profring_output_tap(source, &record);

		if (tap)
			printk_to(tap, &record, &args, &stage);
	}
	if (stage)
		profring_stage_pop(stage);
}
