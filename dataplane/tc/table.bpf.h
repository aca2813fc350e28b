/* The maps, and how a program finds its way in one generation. */
#pragma once

#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#include "layout.h"

#define INLINE static inline __attribute__((always_inline))
#define READ(field) (*(const volatile __typeof__(field) *)&(field))

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__uint(max_entries, 1);
	__type(key, uint32_t);
	__array(
		values, struct {
			__uint(type, BPF_MAP_TYPE_ARRAY);
			__uint(map_flags, BPF_F_MMAPABLE);
			__uint(max_entries, 1);
			__uint(key_size, sizeof(uint32_t));
			__uint(value_size, WB_TC_PAGE);
		});
} wb_generation SEC(".maps");

/* A loader adopts a map of this name and size, so change the name if the meaning changes. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(uint32_t));
	__uint(value_size, sizeof(struct wb_tc_memory));
} wb_memory2 SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, WB_TC_EVENT_BYTES);
} wb_events SEC(".maps");

/*
 * Where the kernel guards returns against speculation, a call costs as much as a lookup or
 * two. So each is compiled twice: to make no call and give up at any difficulty, with the
 * packet untouched; and for what that leaves.
 */
enum tc_path {
	FAST_PATH,
	SLOW_PATH,
};

/* A packet takes this once, and so sees one generation. */
struct table {
	void *pages;
	const struct wb_tc_header *header;
};

/* Keeps the compiler from moving or dropping a mask that the verifier has to see. */
INLINE uint64_t below(uint64_t index, uint64_t power_of_two)
{
	__asm__ volatile("" : "+r"(index));
	return index & (power_of_two - 1);
}

INLINE void *element(void *map, uint32_t index)
{
	return bpf_map_lookup_elem(map, &index);
}

INLINE bool open_table(struct table *table)
{
	table->pages = element(&wb_generation, 0);
	if (!table->pages)
		return false;
	table->header = element(table->pages, 0);
	return table->header;
}

INLINE const struct wb_tc_port *port_at(const struct table *table, uint32_t index)
{
	return &table->header->ports[below(index, WB_TC_PORTS)];
}

INLINE struct wb_tc_counters *own_counters(const struct table *table)
{
	return element(table->pages, 1 + bpf_get_smp_processor_id());
}

INLINE const struct wb_tc_path *path_at(const struct table *table, uint32_t index)
{
	const union wb_tc_page *page = element(table->pages, index / WB_TC_PAGE_PATHS);

	return page ? &page->paths[below(index, WB_TC_PAGE_PATHS)] : NULL;
}

/*
 * The same number, of which the verifier now knows nothing. Otherwise it would go through the rest
 * of the program again for each value that it has seen.
 */
INLINE uint32_t hide_from_verifier(const struct table *table, uint32_t value)
{
	return value ^ READ(table->header->zero);
}

/*
 * The longest prefix of an index that covers `ip`. NULL too if that lies beyond the bounds given.
 */
INLINE struct wb_tc_cell *search(const struct table *table, uint32_t index,
				 const struct wb_tc_ip *ip, uint32_t most_levels, uint32_t reach)
{
	const struct wb_tc_level *levels = table->header->levels[below(index, WB_TC_INDEXES)];

	for (uint32_t i = 0; i < most_levels && levels[i].last; i++) {
		uint64_t high = ip->words[0] & levels[i].mask.words[0];
		uint64_t low = ip->words[1] & levels[i].mask.words[1];
		uint32_t home = (uint32_t)wb_tc_mix(high, low), step;

		for (step = 0; step < reach; step++) {
			uint32_t at = levels[i].first + ((home + step) & levels[i].last);
			union wb_tc_page *page = element(table->pages, at / WB_TC_PAGE_CELLS);
			struct wb_tc_cell *cell;

			if (!page)
				return NULL;
			cell = &page->cells[below(at, WB_TC_PAGE_CELLS)];
			if (cell->kind == WB_TC_VACANT)
				break;
			if (((cell->key.words[0] ^ high) | (cell->key.words[1] ^ low)) == 0)
				return cell;
		}
		if (step == reach && reach < WB_TC_MAX_DISPLACEMENT)
			return NULL;
	}
	return NULL;
}

static __noinline struct wb_tc_cell *search_all(const struct table *table, uint32_t index,
						const struct wb_tc_ip *ip)
{
	return search(table, index, ip, WB_TC_LEVELS, WB_TC_MAX_DISPLACEMENT);
}

INLINE struct wb_tc_cell *find_cell(const struct table *table, uint32_t index,
				    const struct wb_tc_ip *ip, enum tc_path path_kind)
{
	return path_kind == FAST_PATH ? search(table, index, ip, 2, 3)
				      : search_all(table, index, ip);
}
