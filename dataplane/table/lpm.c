#include "lpm.h"

#include "dataplane/base/pages.h"

bool wb_lpm_init(struct wb_lpm *lpm, const uint32_t counts[129])
{
	struct wb_lpm_level *level;
	size_t levels = 1;

	for (int length = 128; length >= 0; length--)
		levels += counts[length] > 0;
	level = lpm->levels = wb_pages_dense(levels * sizeof(*level));
	for (int length = 128; level && length >= 0; length--) {
		if (counts[length] == 0)
			continue;
		level->mask = wb_ip_mask(length);
		level->length = length;
		level->last = wb_lpm_slots_for(counts[length]) - 1;
		level->slots = wb_pages_dense(((size_t)level->last + 1) * sizeof(*level->slots));
		level = level->slots ? level + 1 : NULL;
	}
	return level != NULL;
}

void wb_lpm_free(struct wb_lpm *lpm)
{
	for (struct wb_lpm_level *level = lpm->levels; level && level->slots; level++)
		wb_pages_free(level->slots);
	wb_pages_free(lpm->levels);
	lpm->levels = NULL;
}

void wb_lpm_add(struct wb_lpm *lpm, const struct wb_prefix *prefix, struct wb_target target)
{
	struct wb_lpm_level *level = lpm->levels;
	struct wb_lpm_slot *slot;
	union wb_ip key;

	while (level->length != prefix->length)
		level++;
	key = wb_ip_and(prefix->ip, level->mask);
	slot = wb_lpm_probe(level, key);
	target.next |= WB_LPM_USED;
	if (!slot->target.next)
		*slot = (struct wb_lpm_slot){key, target};
}
