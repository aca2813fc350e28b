#include "pin_keys.h"

#include "control/fabric/names.h"

bool wb_pins_read(const struct wb_yaml *value, uint32_t paths, wb_numbers *numbers,
		  struct wb_span *pins, struct wb_error *err)
{
	struct wb_items evs;

	if (!wb_read_items(value, &(struct wb_field){"pins", .min = 1, .max = WB_MAX_PINS}, &evs,
			   err))
		return false;
	*pins = (struct wb_span){(uint32_t)numbers->count, (uint32_t)evs.count};
	WB_EACH(ev, evs)
		if (!wb_read_number(*ev, &(struct wb_field){"pins", .max = paths - 1},
				    WB_APPEND(*numbers), err))
			return false;
	return true;
}

static bool read_host(const struct wb_yaml *name, const struct wb_fabric *fabric, uint32_t *host,
		      struct wb_error *err)
{
	return wb_find_host(fabric, name->text, host, err) ||
	       wb_fail_at(err, name, "%s", err->text);
}

static bool expect_map(const struct wb_yaml *value, struct wb_error *err)
{
	return value->kind == WB_YAML_MAP ||
	       wb_fail_at(err, value, "'pins' is a mapping, with entries like h0: {h7: [3, 5]}");
}

static bool read_source(const struct wb_yaml *map, uint32_t src, struct wb_fabric *fabric,
			struct wb_error *err)
{
	for (size_t i = 0; i < map->items.count; i += 2) {
		const struct wb_yaml *name = map->items.at[i];
		struct wb_pin *pin = WB_APPEND(fabric->pins);

		pin->src = src;
		if (!read_host(name, fabric, &pin->dst, err))
			return false;
		if (pin->dst == src || !wb_fabric_same_tenant(fabric, src, pin->dst))
			return wb_fail_at(err, name, "%s has no path to %s; remove this pin",
					  wb_name_of_host(fabric, src).s, name->text);
		if (!wb_pins_read(map->items.at[i + 1],
				  wb_clos_paths(&fabric->clos,
						wb_clos_distance(&fabric->clos, src, pin->dst)),
				  &fabric->pinned_evs, &pin->evs, err))
			return false;
	}
	return true;
}

bool wb_fabric_pins_read(const struct wb_yaml *map, struct wb_fabric *fabric, struct wb_error *err)
{
	uint32_t src;

	if (!expect_map(map, err))
		return false;
	for (size_t i = 0; i < map->items.count; i += 2)
		if (!read_host(map->items.at[i], fabric, &src, err) ||
		    !expect_map(map->items.at[i + 1], err) ||
		    !read_source(map->items.at[i + 1], src, fabric, err))
			return false;
	wb_fabric_index(fabric);
	return true;
}
