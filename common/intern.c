/* Jansson's objects take any bytes as keys, and both halves link it already. */
#include <waybill/intern.h>

#include <jansson.h>

uint32_t wb_intern(struct wb_intern *known, const void *bytes, size_t size, size_t next)
{
	uint32_t number = (uint32_t)next;

	if (!known->map)
		known->map = json_object();
	if (!wb_intern_find(known, bytes, size, &number))
		json_object_setn_new_nocheck(known->map, bytes, size, json_integer(number));
	return number;
}

bool wb_intern_find(const struct wb_intern *known, const void *bytes, size_t size, uint32_t *number)
{
	const json_t *found = json_object_getn(known->map, bytes, size);

	if (found)
		*number = (uint32_t)json_integer_value(found);
	return found != NULL;
}

void wb_intern_free(struct wb_intern *known)
{
	json_decref(known->map);
	known->map = NULL;
}
