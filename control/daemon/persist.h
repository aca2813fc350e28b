/* The record's copy in the state directory, which carries local changes over a reboot. */
#pragma once

#include "control/instance/record.h"

/* Brings the copy up to date, or removes it if the record has no local changes. */
bool wb_record_persist(const struct wb_record *record, const char *instance, struct wb_error *err);
/* Reads the copy into a zeroed record. A provisional change in it is overdue. */
bool wb_record_restore(struct wb_record *record, const char *instance, struct wb_error *err);
