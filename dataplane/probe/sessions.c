#include "sessions.h"

struct wb_session_paths wb_session_paths_of(const struct wb_table *table,
					    const struct wb_session_id *id)
{
	const struct wb_image *header = table->image.header;
	const struct wb_path_set *set;
	struct wb_match match;

	if (!header->probing.interval || (wb_is_loop(id) && !header->loops.count))
		return (struct wb_session_paths){0};
	if (wb_is_loop(id))
		return (struct wb_session_paths){
			wb_hash_pair(table->name_hash, header->loops.count) | UINT64_C(1) << 63,
			header->loops, .all_in_use = true};
	match = wb_table_match(table, id->destination.ip, id->destination.family);
	if (match.kind != WB_MATCH_POLICY)
		return (struct wb_session_paths){0};
	set = &table->image.sets.at[match.index];
	return (struct wb_session_paths){wb_session_key(table, match.target), set->paths,
					 match.target, wb_all_are_probed(set),
					 match.length == wb_family_bits(id->destination.family)};
}
