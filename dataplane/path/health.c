#include "health.h"

uint64_t wb_destination_key(const struct wb_table *table, const struct wb_target *target)
{
	const struct wb_path_set *set = wb_paths_of(table, target);
	const struct wb_path *first = &table->image.paths.at[set->paths.first];
	uint64_t key = wb_hash_ip(wb_path_address(first, target)) + first->port;

	for (uint32_t i = 0; i < first->segments.count; i++)
		key = wb_hash_pair(key,
				   wb_hash_ip(table->image.segments.at[first->segments.first + i]));
	return wb_hash_pair(key, table->name_hash);
}

uint64_t wb_watch_key(const struct wb_table *table, const struct wb_target *target)
{
	const struct wb_lpm_slot *slot =
		(const void *)((const char *)target - offsetof(struct wb_lpm_slot, target));
	uint32_t paths = wb_paths_of(table, target)->paths.count;

	return wb_hash_pair(wb_destination_key(table, target), wb_crc_ip(paths, slot->key)) |
	       UINT64_C(1) << 63;
}

struct wb_watch *wb_watch_find(struct wb_health *health, uint64_t key)
{
	for (unsigned i = 0; health && i < WB_WATCH_REACH; i++) {
		struct wb_watch *watch = &health->watches[(key + i) % WB_WATCH_SLOTS];

		if (__atomic_load_n(&watch->key, __ATOMIC_ACQUIRE) == key)
			return watch;
	}
	return NULL;
}

bool wb_health_mail(struct wb_health *health, const struct wb_mail *mail)
{
	struct wb_mail *box =
		&health->mail[(mail->subject.node ^ wb_hash_ip(mail->subject.destination.ip)) %
			      WB_MAILBOXES];

	if (WB_READ(box->state) != WB_MAIL_EMPTY ||
	    !__sync_bool_compare_and_swap(&box->state, WB_MAIL_EMPTY, WB_MAIL_WRITING))
		return false;
	box->subject = mail->subject;
	box->exam = mail->exam;
	box->rounds = mail->rounds;
	__atomic_store_n(&box->state, WB_MAIL_READY, __ATOMIC_RELEASE);
	__atomic_store_n(&health->has_mail, true, __ATOMIC_RELEASE);
	return true;
}
