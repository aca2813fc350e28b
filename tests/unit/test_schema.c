/* Structs to JSON and back, and to tables. */
#include <unistd.h>

#include "control/report/report.h"
#include "rig.h"

enum colour {
	RED,
	GREEN,
};

struct place {
	char node[8];
	struct wb_prefix address;
};

struct row {
	struct place place;
	enum colour colour;
	uint8_t small;
	int32_t change;
	uint64_t bytes;
	bool up;
	char *note;
	WB_OPTIONAL(uint32_t) rtt;
	WB_LIST(char *) names;
	WB_LIST(struct place) places;
};

static WB_SCHEMA(place_schema, struct place, WB_PROPERTY(struct place, node, .heading = "NODE"),
		 WB_PROPERTY(struct place, address, .codec = &wb_address_codec));

static WB_SCHEMA(row_schema, struct row,
		 WB_PROPERTY(struct row, place, .schema = &place_schema, .flatten = true),
		 WB_PROPERTY(struct row, colour,
			     .names = (const char *const[]){"red", "green", NULL},
			     .heading = "COLOUR"),
		 WB_PROPERTY(struct row, small, .omit_empty = true),
		 WB_PROPERTY(struct row, change, .key = "delta", .null_if_empty = true),
		 WB_PROPERTY(struct row, bytes, .heading = "BYTES"), WB_PROPERTY(struct row, up),
		 WB_PROPERTY(struct row, note, .any_bytes = true, .heading = "NOTE"),
		 WB_OPTIONAL_PROPERTY(struct row, rtt, .heading = "RTT"),
		 WB_LIST_PROPERTY(struct row, names),
		 WB_LIST_PROPERTY(struct row, places, .schema = &place_schema, .omit_empty = true));

static bool read_row(const char *text, struct row *row)
{
	json_t *json = json_loads(text, JSON_DECODE_ANY, NULL);
	bool read;

	assert_non_null(json);
	*row = (struct row){.place.address.family = WB_FAMILIES};
	read = wb_from_json(&row_schema, json, row);
	json_decref(json);
	return read;
}

static void assert_written(struct row *row, const char *expected)
{
	json_t *json = wb_to_json(&row_schema, row);
	char *text = json_dumps(json, JSON_COMPACT | JSON_ENSURE_ASCII);

	assert_string_equal(text, expected);
	free(text);
	json_decref(json);
	wb_schema_free(&row_schema, row);
}

static void every_kind_goes_both_ways(void **state)
{
	static const char text[] =
		"{\"node\":\"h0\",\"address\":\"192.0.2.1\",\"colour\":\"green\",\"small\":255,"
		"\"delta\":-7,\"bytes\":1099511627776,\"up\":true,\"note\":\"\\u00FF\",\"rtt\":0,"
		"\"names\":[\"a\",\"b\"],\"places\":[{\"node\":\"h1\",\"address\":\"::1\"}]}";
	struct row row;

	assert_true(read_row(text, &row));
	assert_true(row.colour == GREEN && row.change == -7 && row.bytes == UINT64_C(1) << 40);
	assert_true(row.rtt.present && row.names.count == 2);
	assert_string_equal(row.note, "\xff");
	assert_string_equal(row.places.at[0].node, "h1");
	assert_written(&row, text);
}

static void unknown_keys_are_passed_over_and_empty_values_are_as_described(void **state)
{
	struct row row;

	assert_true(read_row("{\"later\": [1], \"rtt\": null}", &row));
	assert_written(&row, "{\"node\":\"\",\"colour\":\"red\",\"delta\":null,\"bytes\":0,"
			     "\"up\":false,\"names\":[]}");
}

static void a_value_of_the_wrong_type_or_size_is_refused(void **state)
{
	static const char *const texts[] = {"[]",
					    "{\"small\": 256}",
					    "{\"small\": -1}",
					    "{\"rtt\": -1}",
					    "{\"delta\": 2147483648}",
					    "{\"node\": \"8 letter\"}",
					    "{\"colour\": \"blue\"}",
					    "{\"up\": 1}",
					    "{\"note\": 1}",
					    "{\"names\": \"a\"}",
					    "{\"names\": [\"a\", 1]}",
					    "{\"places\": [{\"address\": \"h0\"}]}"};

	for (size_t i = 0; i < WB_COUNT(texts); i++) {
		struct row row;

		if (read_row(texts[i], &row))
			fail_msg("%s was read", texts[i]);
		wb_schema_free(&row_schema, &row);
	}
}

static void a_table_aligns_numbers_right_and_leaves_out_empty_columns(void **state)
{
	const struct row rows[] = {{{"h0"}, GREEN, .bytes = 1234567},
				   {{"h\t1"}, RED, .rtt = {12, true}}};
	FILE *screen = tmpfile();
	int saved = dup(STDOUT_FILENO);
	char shown[200] = "";

	fflush(stdout);
	dup2(fileno(screen), STDOUT_FILENO);
	wb_report_table(&row_schema, rows, WB_COUNT(rows));
	fflush(stdout);
	dup2(saved, STDOUT_FILENO);
	close(saved);
	assert_true(pread(fileno(screen), shown, sizeof(shown) - 1, 0) > 0);
	fclose(screen);
	assert_string_equal(shown, "NODE  COLOUR      BYTES  RTT\n"
				   "h0    green   1,234,567\n"
				   "h?1   red             0   12\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_kind_goes_both_ways),
		cmocka_unit_test(unknown_keys_are_passed_over_and_empty_values_are_as_described),
		cmocka_unit_test(a_value_of_the_wrong_type_or_size_is_refused),
		cmocka_unit_test(a_table_aligns_numbers_right_and_leaves_out_empty_columns),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
