/* Entries of SONiC's CONFIG_DB: tables of keys, each with fields whose values are all text. */
#pragma once

#include <stdio.h>

#include <waybill/memory.h>

struct wb_db_field {
	const char *name;
	char *value;
};

struct wb_db_entry {
	const char *table;
	char *key;
	WB_LIST(struct wb_db_field) fields;
};

/* Zeroed, it is empty. Names of tables and fields are borrowed. */
struct wb_config_db {
	WB_LIST(struct wb_db_entry) entries;
};

/* An entry with no fields, which replaces any of the same key. It is valid until the next call. */
__attribute__((format(printf, 3, 4))) struct wb_db_entry *
wb_db_add(struct wb_config_db *db, const char *table, const char *key_format, ...);
/* If the entry has the field already, the value is appended after a comma, as lists are written. */
void wb_db_put(struct wb_db_entry *entry, const char *name, const char *value);
void wb_db_put_number(struct wb_db_entry *entry, const char *name, unsigned value);

/* As the JSON that `config load` takes. */
void wb_db_write(const struct wb_config_db *db, FILE *out);
void wb_db_free(struct wb_config_db *db);
