/* The hash map from bytes to numbers. */
#include <waybill/intern.h>

#include "rig.h"

#define KEYS 100000

static void every_key_keeps_its_first_number_as_the_map_grows(void **state)
{
	struct wb_intern map = {0};
	uint32_t number;

	assert_false(wb_intern_find(&map, "a", 1, &number));
	for (uint64_t key = 0; key < KEYS; key++)
		assert_int_equal(wb_intern(&map, &key, sizeof(key), key + 1), key + 1);
	for (uint64_t key = 0; key < KEYS; key++)
		assert_int_equal(wb_intern(&map, &key, sizeof(key), 0), key + 1);
	assert_int_equal(map.count, KEYS);
	wb_intern_free(&map);
}

static void keys_differ_by_their_length_and_can_be_set_again(void **state)
{
	struct wb_intern map = {0};
	uint32_t number;

	for (size_t size = 0; size < 3; size++)
		assert_int_equal(wb_intern(&map, "\0\0", size, size), size);
	assert_false(wb_intern_find(&map, "\0\0", 3, NULL));
	wb_intern_set(&map, "", 0, 7);
	assert_true(wb_intern_find(&map, "", 0, &number));
	assert_int_equal(number, 7);
	wb_intern_free(&map);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_key_keeps_its_first_number_as_the_map_grows),
		cmocka_unit_test(keys_differ_by_their_length_and_can_be_set_again),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
