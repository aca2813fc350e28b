/* Finding an entry in one of the hash tables of flow_file.h. */
#pragma once

#include <waybill/flow_file.h>

#include "dataplane/base/compiler.h"

struct wb_slot_search {
	uint64_t *slot; /* the key's, or else one that it may take, or else NULL */
	uint64_t entry;
	bool found;
};

static inline struct wb_slot_search wb_slot_find(uint64_t *slots, uint64_t key, uint16_t tick)
{
	struct wb_slot_search vacant = {0};

	for (unsigned i = 0; i < WB_FLOW_MAX_DISPLACEMENT; i++) {
		uint64_t *slot = &slots[(key + i) % WB_FLOW_SLOTS], entry = WB_READ(*slot);

		if (wb_flow_has_key(entry, key))
			return (struct wb_slot_search){slot, entry, true};
		if (!vacant.slot && wb_flow_is_idle(entry, tick))
			vacant = (struct wb_slot_search){slot, entry, false};
		if (!entry)
			break;
	}
	return vacant;
}

/* False if another thread has changed the slot since it was found. */
static inline bool wb_slot_replace(struct wb_slot_search at, uint64_t entry)
{
	return at.entry == entry || __sync_bool_compare_and_swap(at.slot, at.entry, entry);
}
