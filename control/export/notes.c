#include "notes.h"

#include "quote.h"

#define MAX_NAMED 8

void wb_note(struct wb_notes *notes, const char *subject, const char *text)
{
	WB_EACH(note, notes->kinds) {
		char *before = note->subjects;

		if (strcmp(note->text, text) != 0)
			continue;
		if (note->count++ < MAX_NAMED) {
			note->subjects = wb_format("%s, %s", before, subject);
			free(before);
		}
		return;
	}
	*WB_APPEND(notes->kinds) = (struct wb_note){text, wb_format("%s", subject), 1};
}

char *wb_note_line(const struct wb_note *note)
{
	if (note->count <= MAX_NAMED)
		return wb_format("%s: %s", note->subjects, note->text);
	return wb_format("%s and %zu more: %s", note->subjects, note->count - MAX_NAMED,
			 note->text);
}

void wb_notes_print(const struct wb_notes *notes, const char *lead, const char *special, FILE *out)
{
	WB_EACH(note, notes->kinds) {
		char *line = wb_note_line(note);

		fputs(lead, out);
		wb_put_escaped(line, special, out);
		fputc('\n', out);
		free(line);
	}
}

void wb_notes_free(struct wb_notes *notes)
{
	WB_EACH(note, notes->kinds)
		free(note->subjects);
	free(notes->kinds.at);
	*notes = (struct wb_notes){0};
}
