#include "exposition.h"

#include <stdio.h>
#include <string.h>

struct sample {
	char *labels;
	double value;
};

struct wb_metric_family {
	struct wb_metric metric;
	WB_LIST(struct sample) samples;
	struct wb_intern index; /* by labels */
};

static char *label_text(const char *const *labels)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	for (const char *const *label = labels; *label; label += 2) {
		fprintf(out, "%s%s=\"", label == labels ? "" : ",", label[0]);
		for (const char *c = label[1]; *c; c++) {
			if (strchr("\\\"\n", *c))
				fputc('\\', out);
			fputc(*c == '\n' ? 'n' : *c, out);
		}
		fputc('"', out);
	}
	fclose(out);
	return text;
}

static struct wb_metric_family *family_of(struct wb_page *page, const struct wb_metric *metric)
{
	uint32_t at =
		wb_intern(&page->index, metric->name, strlen(metric->name), page->families.count);

	if (at == page->families.count)
		WB_APPEND(page->families)->metric = *metric;
	return &page->families.at[at];
}

void wb_sample(struct wb_page *page, const struct wb_metric *metric, const char *const *labels,
	       double value)
{
	struct wb_metric_family *family = family_of(page, metric);
	char *text = label_text(labels);
	uint32_t at = wb_intern(&family->index, text, strlen(text), family->samples.count);

	if (at == family->samples.count)
		WB_APPEND(family->samples)->labels = text;
	else
		free(text);
	family->samples.at[at].value += value;
}

char *wb_page_finish(struct wb_page *page)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	WB_EACH(family, page->families) {
		const char *name = family->metric.name;

		fprintf(out, "# HELP waybill_%s %s.\n# TYPE waybill_%s %s\n", name,
			family->metric.help, name, strstr(name, "_total") ? "counter" : "gauge");
		WB_EACH(sample, family->samples) {
			fprintf(out, "waybill_%s{%s} %.16g\n", name, sample->labels, sample->value);
			free(sample->labels);
		}
		free(family->samples.at);
		wb_intern_free(&family->index);
	}
	fclose(out);
	free(page->families.at);
	wb_intern_free(&page->index);
	return text;
}
