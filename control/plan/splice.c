#include "splice.h"

#include <stdio.h>

#include <yaml.h>

#include <waybill/file.h>

#include "control/config/yaml_parse.h"
#include "control/fabric/names.h"

/* A comment among the old pins, and the host whose pins it stood at. */
struct comment {
	const char *text;
	uint32_t src;
};
typedef WB_LIST(struct comment) comments;

/* What is to be written. */
struct new_pins {
	const struct wb_fabric *fabric;
	const struct wb_training_job *job;
};

struct layout {
	int indent;
	const char *eol;
	bool is_flow; /* the pins are then written as JSON, which suits any flow mapping */
	comments comments;
};

bool wb_fabric_source_read(const char *path, struct wb_fabric_source *source, struct wb_error *err)
{
	*source = (struct wb_fabric_source){0};
	source->text = wb_file_read(path, WB_YAML_MAX_BYTES, &source->size, err);
	return source->text &&
	       wb_yaml_parse(path, source->text, source->size, &source->document, err);
}

void wb_fabric_source_free(struct wb_fabric_source *source)
{
	wb_yaml_free(&source->document);
	free(source->text);
	*source = (struct wb_fabric_source){0};
}

struct wb_yaml wb_without_pins(const struct wb_yaml *root)
{
	struct wb_yaml rest = {root->file, root->line, root->column, WB_YAML_MAP};

	for (size_t i = 0; i < root->items.count; i++)
		if (strcmp(root->items.at[i - i % 2]->text, "pins") != 0)
			*WB_APPEND(rest.items) = root->items.at[i];
	return rest;
}

/* Orders pointers to flows by source, and otherwise as they stand in the job. */
static int compare_sources(const void *left, const void *right)
{
	const struct wb_job_flow *a = *(const void *const *)left, *b = *(const void *const *)right;

	if (a->src != b->src)
		return a->src < b->src ? -1 : 1;
	return (a > b) - (a < b);
}

static int comment_length(const char *comment)
{
	return (int)strcspn(comment, "\r\n");
}

/* From the `next` one on, those that belong before this host's pins. */
static void print_comments(FILE *out, const struct layout *layout, uint32_t src, size_t *next)
{
	for (; *next < layout->comments.count && layout->comments.at[*next].src <= src; ++*next) {
		const char *text = layout->comments.at[*next].text;

		fprintf(out, "%*s  %.*s%s", layout->indent, "", comment_length(text), text,
			layout->eol);
	}
}

static void print_pins(FILE *out, struct new_pins pins, const struct layout *layout)
{
	const struct wb_training_job *job = pins.job;
	const struct wb_job_flow **flows = wb_alloc(job->flows.count, sizeof(*flows));
	const char *quote = layout->is_flow ? "\"" : "";
	size_t comment = 0;

	for (size_t i = 0; i < job->flows.count; i++)
		flows[i] = &job->flows.at[i];
	qsort(flows, job->flows.count, sizeof(*flows), compare_sources);
	fputs(layout->is_flow ? "\"pins\": {" : "pins:", out);
	for (size_t i = 0; i < job->flows.count; i++) {
		const struct wb_job_flow *flow = flows[i];

		if (i == 0 || flow->src != flows[i - 1]->src) {
			fprintf(out, "%s%s", !i ? "" : layout->is_flow ? "]}," : "]}", layout->eol);
			print_comments(out, layout, flow->src, &comment);
			fprintf(out, "%*s  %s%s%s: {%s%s%s: [", layout->indent, "", quote,
				wb_name_of_host(pins.fabric, flow->src).s, quote, quote,
				wb_name_of_host(pins.fabric, flow->dst).s, quote);
		} else if (flow->dst != flows[i - 1]->dst) {
			fprintf(out, "], %s%s%s: [", quote,
				wb_name_of_host(pins.fabric, flow->dst).s, quote);
		} else {
			fputs(", ", out);
		}
		fprintf(out, "%u", flow->ev);
	}
	fprintf(out, "]}%s", layout->eol);
	print_comments(out, layout, UINT32_MAX, &comment);
	if (layout->is_flow)
		fprintf(out, "%*s}", layout->indent, "");
	free(flows);
}

static const char *next_line(const char *line)
{
	line += strcspn(line, "\r\n");
	line += *line == '\r';
	return line + (*line == '\n');
}

static const char *find_line(const char *text, uint32_t line)
{
	while (line-- > 1)
		text = next_line(text);
	return text;
}

static bool is_marker(const char *line)
{
	return (strncmp(line, "---", 3) == 0 || strncmp(line, "...", 3) == 0) &&
	       strchr(" \t\r\n", line[3]);
}

/* Past the last line of a top-level entry. Comments after that belong to what follows. */
static const char *entry_end(const char *key_line, size_t indent)
{
	const char *end = next_line(key_line);

	for (const char *line = end; *line; line = next_line(line)) {
		size_t blanks = strspn(line, " \t");

		if (strchr("#\r\n", line[blanks]))
			continue;
		if (blanks <= indent && line[blanks] != '}')
			break;
		end = next_line(line);
	}
	return end;
}

/* The line's comment, or NULL. A quoted '#' may pass for one. */
static const char *find_comment(const char *line)
{
	for (const char *at = line; !strchr("\r\n", *at); at++)
		if (*at == '#' && (at == line || at[-1] == ' ' || at[-1] == '\t'))
			return at;
	return NULL;
}

static int by_source(const void *left, const void *right)
{
	const struct comment *a = left, *b = right;

	if (a->src != b->src)
		return a->src < b->src ? -1 : 1;
	return (a->text > b->text) - (a->text < b->text);
}

/*
 * A comment at the end of a line belongs to the last source named so far. One on a line of its own
 * belongs to that of the next line. Those of hosts that the fabric no longer has go last.
 */
static comments gather_comments(const struct wb_fabric *fabric, const char *from, const char *to,
				uint32_t line_number, const struct wb_yaml *pins)
{
	size_t named = 0, count = pins->kind == WB_YAML_MAP ? pins->items.count : 0;
	comments found = {0};
	struct wb_error stale;
	size_t placed = 0;
	uint32_t src = 0;

	for (const char *line = from; line < to; line = next_line(line), line_number++) {
		const char *comment = find_comment(line);

		for (; named < count && pins->items.at[named]->line <= line_number; named += 2)
			if (!wb_find_host(fabric, pins->items.at[named]->text, &src, &stale))
				src = UINT32_MAX;
		if (comment && comment < to)
			WB_APPEND(found)->text = comment;
		while (!strchr("#\r\n", line[strspn(line, " \t")]) && placed < found.count)
			found.at[placed++].src = src;
	}
	if (found.count)
		qsort(found.at, found.count, sizeof(*found.at), by_source);
	return found;
}

static const struct wb_yaml *pins_key(const struct wb_yaml *root)
{
	for (size_t i = 0; i < root->items.count; i += 2)
		if (strcmp(root->items.at[i]->text, "pins") == 0)
			return root->items.at[i];
	return NULL;
}

static const char *line_end_of(const char *text)
{
	return strstr(text, "\r\n") ? "\r\n" : strchr(text, '\r') ? "\r" : "\n";
}

/* Puts the pins where the old ones were, or else last. It takes the root for a block mapping. */
static void splice_block(FILE *out, const struct wb_fabric_source *source, struct new_pins pins)
{
	const struct wb_yaml *root = source->document.root, *first = root->items.at[0],
			     *key = pins_key(root);
	const char *text = source->text, *from = find_line(text, (key ? key : first)->line), *to;
	struct layout layout = {(int)first->column - 1, line_end_of(text)};

	while (!key && *from && !is_marker(from))
		from = next_line(from);
	to = key ? entry_end(from, layout.indent) : from;
	if (key)
		layout.comments = gather_comments(pins.fabric, from, to, key->line,
						  wb_yaml_get(root, "pins"));
	fwrite(text, 1, from - text, out);
	fprintf(out, "%s%*s", from > text && !strchr("\r\n", from[-1]) ? layout.eol : "",
		layout.indent, "");
	print_pins(out, pins, &layout);
	fputs(to, out);
	free(layout.comments.at);
}

/* A column counts characters, and a byte order mark is none. */
static const char *find_value(const char *text, const struct wb_yaml *value)
{
	const char *at = find_line(text, value->line);

	at += strncmp(at, "\ufeff", 3) == 0 ? 3 : 0;
	for (uint32_t column = 1; column < value->column && *at; column += (*at & 0xc0) != 0x80)
		at++;
	return at;
}

/* Past the brace that closes the next flow mapping. */
static const char *mapping_end(const char *at)
{
	for (int depth = 0; *at; at += *at == '#' ? comment_length(at) : 1) {
		depth += (*at == '{') - (*at == '}');
		if (*at == '}' && depth == 0)
			return at + 1;
	}
	return at;
}

/* Puts the pins where the old ones were, or else first. It takes the root for a flow mapping. */
static void splice_flow(FILE *out, const struct wb_fabric_source *source, struct new_pins pins)
{
	const struct wb_yaml *root = source->document.root, *first = root->items.at[0],
			     *key = pins_key(root);
	const char *text = source->text, *from = find_value(text, key ? key : first),
		   *to = key ? mapping_end(from) : from;
	struct layout layout = {(int)first->column - 1, line_end_of(text), .is_flow = true};

	if (key)
		layout.comments = gather_comments(pins.fabric, from, to, key->line,
						  wb_yaml_get(root, "pins"));
	fwrite(text, 1, from - text, out);
	print_pins(out, pins, &layout);
	if (!key)
		fprintf(out, ",%s%*s", layout.eol, layout.indent, "");
	fputs(to, out);
	free(layout.comments.at);
}

/* These return the value's number in the document. */
static int add_scalar(yaml_document_t *document, const struct wb_yaml *value)
{
	const char *text = value->kind == WB_YAML_NULL ? "null" : value->text;
	bool reads_as_null = !text[0] || strcmp(text, "~") == 0 || strcasecmp(text, "null") == 0;
	/* Other readers take some addresses for base-60 numbers. */
	bool quoted = value->kind == WB_YAML_SCALAR &&
		      (reads_as_null || text[strspn(text, "0123456789")] == ':');

	return yaml_document_add_scalar(document, NULL, (const yaml_char_t *)text, -1,
					quoted ? YAML_DOUBLE_QUOTED_SCALAR_STYLE
					       : YAML_ANY_SCALAR_STYLE);
}

static int add_value(yaml_document_t *document, const struct wb_yaml *value)
{
	int node;

	if (value->kind == WB_YAML_LIST) {
		node = yaml_document_add_sequence(document, NULL, YAML_BLOCK_SEQUENCE_STYLE);
		WB_EACH(item, value->items)
			yaml_document_append_sequence_item(document, node,
							   add_value(document, *item));
	} else if (value->kind == WB_YAML_MAP) {
		node = yaml_document_add_mapping(document, NULL, YAML_BLOCK_MAPPING_STYLE);
		for (size_t i = 0; i < value->items.count; i += 2) {
			int key = add_value(document, value->items.at[i]);

			yaml_document_append_mapping_pair(
				document, node, key, add_value(document, value->items.at[i + 1]));
		}
	} else {
		node = add_scalar(document, value);
	}
	return node;
}

static void rewrite(FILE *out, const struct wb_fabric_source *source, struct new_pins pins)
{
	struct wb_yaml rest = wb_without_pins(source->document.root);
	yaml_document_t document;
	yaml_emitter_t emitter;

	yaml_emitter_initialize(&emitter);
	yaml_emitter_set_output_file(&emitter, out);
	yaml_document_initialize(&document, NULL, NULL, NULL, true, true);
	add_value(&document, &rest);
	yaml_emitter_dump(&emitter, &document);
	yaml_emitter_delete(&emitter);
	free(rest.items.at);
	print_pins(out, pins, &(struct layout){0, "\n"});
}

bool wb_equal_but_for_pins(const struct wb_yaml *a, const struct wb_yaml *b)
{
	struct wb_yaml x = wb_without_pins(a), y = wb_without_pins(b);
	bool equal = a->kind == b->kind && wb_yaml_equal(&x, &y);

	free(x.items.at);
	free(y.items.at);
	return equal;
}

/* YAML has too many spellings to trust an edit by lines, so the result is parsed and compared. */
static bool reads_back(const char *path, struct wb_fabric_source *draft, const struct wb_yaml *root,
		       struct wb_error *err)
{
	bool same = wb_yaml_parse(path, draft->text, draft->size, &draft->document, err) &&
		    ((wb_yaml_get(draft->document.root, "pins") &&
		      wb_equal_but_for_pins(root, draft->document.root)) ||
		     wb_fail_in(err, path, "the fabric would not read back the same"));

	return same || wb_fail(err, "cannot write %s; plan fewer flows, or shorten the fabric file",
			       err->text);
}

typedef void writer(FILE *out, const struct wb_fabric_source *source, struct new_pins pins);

static bool compose(const char *path, const struct wb_fabric_source *source, struct new_pins pins,
		    writer *write, struct wb_fabric_source *draft, struct wb_error *err)
{
	FILE *out = open_memstream(&draft->text, &draft->size);

	if (!out)
		return wb_fail_in(err, path, "out of memory");
	write(out, source, pins);
	if (fclose(out) != 0)
		return wb_fail_in(err, path, "out of memory");
	if (draft->size > WB_YAML_MAX_BYTES)
		return wb_fail_in(err, path,
				  "with its pins the file would pass the limit of %u MiB; plan "
				  "fewer flows",
				  WB_YAML_MAX_BYTES >> 20);
	return reads_back(path, draft, source->document.root, err);
}

bool wb_splice_pins(const struct wb_fabric_source *source, const struct wb_fabric *fabric,
		    const struct wb_training_job *job, const char *path,
		    struct wb_fabric_source *result, bool *kept_layout, struct wb_error *err)
{
	bool is_flow = *find_value(source->text, source->document.root) == '{';
	struct new_pins pins = {fabric, job};
	struct wb_error ignored;

	*result = (struct wb_fabric_source){0};
	*kept_layout =
		compose(path, source, pins, is_flow ? splice_flow : splice_block, result, &ignored);
	if (*kept_layout)
		return true;
	wb_fabric_source_free(result);
	return compose(path, source, pins, rewrite, result, err);
}

bool wb_has_comments_of(const struct wb_fabric_source *after, const struct wb_fabric_source *before)
{
	struct wb_intern known = {0};
	const char *comment;
	bool has_all = true;

	for (const char *line = after->text; *line; line = next_line(line))
		if ((comment = find_comment(line)))
			wb_intern(&known, comment, comment_length(comment), 0);
	for (const char *line = before->text; has_all && *line; line = next_line(line))
		if ((comment = find_comment(line)))
			has_all = wb_intern_find(&known, comment, comment_length(comment), NULL);
	wb_intern_free(&known);
	return has_all;
}
