#include "verdicts.h"

#include <waybill/memory.h>

#include "dataplane/path/reversion.h"

void wb_tc_verdicts_open(struct wb_tc_verdicts *verdicts, const struct wb_table *table,
			 const struct wb_tc_generation *generation, struct wb_tc_memory *memory)
{
	verdicts->table = table;
	verdicts->generation = generation;
	verdicts->memory = memory;
	verdicts->count = 0;
	verdicts->has_pins = false;
	WB_EACH(set, table->image.sets)
		verdicts->has_pins |= set->pins.count != 0;
}

static bool is_troubled(const struct wb_session *session, uint64_t now)
{
	return WB_READ(session->bad_paths) || WB_READ(session->congested_until) > now;
}

static uint16_t verdict_on(const struct wb_table *table, const struct wb_session_paths *probed,
			   const struct wb_session *session, const struct wb_path_health *path,
			   uint64_t now)
{
	bool doubted = WB_READ(path->congested_until) > now ||
		       (!probed->all_in_use && wb_doubts_idle_paths(session) &&
			!wb_was_probed_lately(session, path));

	return (uint16_t)(wb_state_for(WB_READ(path->cause)) | (doubted ? WB_TC_DOUBTED : 0) |
			  (wb_path_is_proven(session, path) ? WB_TC_PROVEN : 0) |
			  wb_pause_to_leave(table, path) << WB_TC_PAUSE_SHIFT);
}

void wb_tc_verdicts_publish(struct wb_tc_verdicts *verdicts, struct wb_health *health,
			    const struct wb_session *session, uint64_t now)
{
	const struct wb_table *table = verdicts->table;
	struct wb_subject subject = session->subject;
	struct wb_session_paths probed;
	struct wb_tc_cell *cell;
	uint32_t first = WB_READ(session->paths.first);

	if (subject.node != table->name_hash || wb_is_loop(&subject) ||
	    !(is_troubled(session, now) || verdicts->has_pins))
		return;
	probed = wb_session_paths_of(table, &subject);
	if (!probed.key || probed.key != WB_READ(session->key) ||
	    !(is_troubled(session, now) || wb_paths_of(table, probed.target)->pins.count))
		return;
	for (uint32_t ev = 0; ev < probed.paths.count; ev++)
		WB_WRITE(verdicts->memory->verdicts[(first + ev) % WB_PROBED_PATHS],
			 verdict_on(table, &probed, session, wb_session_path(health, session, ev),
				    now));
	subject.destination.length =
		wb_table_match(table, subject.destination.ip, subject.destination.family).length;
	cell = wb_tc_generation_cell(verdicts->generation, subject.destination);
	if (!cell->verdicts)
		verdicts->published[verdicts->count++] =
			(struct wb_tc_published){session, probed.key, cell};
	if (cell->verdicts != 1 + first)
		__atomic_store_n(&cell->verdicts, 1 + first, __ATOMIC_RELEASE);
}

void wb_tc_verdicts_withdraw(struct wb_tc_verdicts *verdicts, uint64_t now)
{
	for (unsigned i = verdicts->count; i-- > 0;) {
		struct wb_tc_published *one = &verdicts->published[i];

		if (one->session->key != one->key ||
		    !(is_troubled(one->session, now) || one->cell->pin_count)) {
			WB_WRITE(one->cell->verdicts, 0);
			*one = verdicts->published[--verdicts->count];
		}
	}
}
