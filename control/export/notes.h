/* What an export leaves out or does differently: a line for each kind, whatever the size. */
#pragma once

#include <stdio.h>

#include <waybill/memory.h>

#define WB_UNORDERED_NOTE                                                                       \
	"not exported: ordering and repair; this host runs ordered as it does qp, and placers " \
	"serve it as qp"

struct wb_note {
	const char *text;
	char *subjects; /* the first few, joined by commas */
	size_t count;
};

/* Zeroed, it is empty. */
struct wb_notes {
	WB_LIST(struct wb_note) kinds;
};

/* `text` must outlive the notes. `subject`, the port, prefix or link in question, is copied. */
void wb_note(struct wb_notes *notes, const char *subject, const char *text);
/* "SUBJECTS: TEXT", for the caller to free. */
char *wb_note_line(const struct wb_note *note);
/* Each on a line that starts with `lead`. The characters of `special` are escaped. */
void wb_notes_print(const struct wb_notes *notes, const char *lead, const char *special, FILE *out);
void wb_notes_free(struct wb_notes *notes);
