#include "syntax.h"

#include <stdio.h>
#include <string.h>

#include <waybill/address.h>

/* A copy of the start of line `number`, counting from 1. */
static void copy_line(const char *text, size_t size, size_t number, char *line, size_t room)
{
	const char *end = text + size, *next;

	while (number > 1 && (next = memchr(text, '\n', end - text))) {
		text = next + 1;
		number--;
	}
	next = memchr(text, '\n', end - text);
	snprintf(line, room, "%.*s", (int)WB_MIN((size_t)((next ? next : end) - text), room), text);
}

/* YAML reads a colon at either end of a bare word as syntax, and IPv6 puts them there. */
static const char *find_bare_address(char *line)
{
	char *rest = NULL;

	for (char *word = strtok_r(line, " \t\r,[]{}", &rest); word && word[0] != '#';
	     word = strtok_r(NULL, " \t\r,[]{}", &rest)) {
		struct wb_prefix prefix;

		if ((word[0] == ':' || word[strlen(word) - 1] == ':') &&
		    wb_prefix_parse(word, &prefix))
			return word;
	}
	return NULL;
}

/* These come with text that is pasted from a web page or a word processor. */
const char *wb_find_lookalike(const char *text)
{
	static const struct {
		const char *bytes, *name;
		bool only_first; /* within a word it is ordinary text */
	} lookalikes[] = {
		{"\u00a0", "no-break space"},    {"\u202f", "no-break space"},
		{"\u3000", "wide space"},        {"\u200b", "zero-width space"},
		{"\uff1a", "wide colon"},        {"\u201c", "curly quote", true},
		{"\u2018", "curly quote", true},
	};

	for (const char *at = text; *at; at++) {
		for (size_t i = 0; *at & 0x80 && i < WB_COUNT(lookalikes); i++)
			if ((at == text || !lookalikes[i].only_first) &&
			    strncmp(at, lookalikes[i].bytes, strlen(lookalikes[i].bytes)) == 0)
				return lookalikes[i].name;
	}
	return NULL;
}

bool wb_refuse_lookalike(const struct wb_yaml *place, const char *name, struct wb_error *err)
{
	return wb_fail_at(err, place,
			  "YAML takes the %s here for a letter; retype the line in plain ASCII",
			  name);
}

/* A line that holds one makes the parser fail there, or on a later line. */
static bool explain_lookalike(struct wb_yaml place, yaml_mark_t mark, const char *text, size_t size,
			      struct wb_error *err)
{
	const char *name;
	char line[1024];

	place.line = (uint32_t)mark.line + 1;
	place.column = (uint32_t)mark.column + 1;
	copy_line(text, size, place.line, line, sizeof(line));
	line[strcspn(line, "#")] = '\0';
	name = wb_find_lookalike(line);
	if (name)
		wb_refuse_lookalike(&place, name, err);
	return name != NULL;
}

static bool explain_encoding(const yaml_parser_t *parser, struct wb_yaml *place, const char *text,
			     struct wb_error *err)
{
	place->line = place->column = 1;
	for (size_t i = 0; i < parser->problem_offset; i++) {
		place->line += text[i] == '\n';
		place->column = text[i] == '\n' ? 1 : place->column + 1;
	}
	return wb_fail_at(err, place, "this is not text (%s); give a YAML file saved as UTF-8",
			  parser->problem);
}

bool wb_explain_syntax(const yaml_parser_t *parser, const char *file, const char *text, size_t size,
		       struct wb_error *err)
{
	struct wb_yaml place = {.file = file,
				.line = (uint32_t)parser->problem_mark.line + 1,
				.column = (uint32_t)parser->problem_mark.column + 1};
	const char *address;
	char line[1024];

	if (parser->error == YAML_MEMORY_ERROR)
		return wb_fail_in(err, file, "out of memory");
	if (parser->error == YAML_READER_ERROR)
		return explain_encoding(parser, &place, text, err);

	if (explain_lookalike(place, parser->problem_mark, text, size, err) ||
	    (parser->context && explain_lookalike(place, parser->context_mark, text, size, err)))
		return false;
	copy_line(text, size, place.line, line, sizeof(line));
	if (strncmp(line, "```", 3) == 0)
		return wb_fail_at(err, &place, "this line is a Markdown fence; remove it");
	if (memchr(line, '\t', strspn(line, " \t-")))
		return wb_fail_at(err, &place,
				  "YAML does not allow a tab here; indent with spaces");
	address = find_bare_address(line);
	if (address)
		return wb_fail_at(err, &place,
				  "YAML takes the colons of %s for its own; quote it: \"%s\"",
				  address, address);
	if (parser->context && parser->context_mark.line != parser->problem_mark.line)
		return wb_fail_at(
			err, &place,
			"%s %s that starts on line %zu; check brackets, quotes and indentation",
			parser->problem, parser->context, parser->context_mark.line + 1);
	return wb_fail_at(err, &place, "%s; check brackets, quotes and indentation",
			  parser->problem);
}
