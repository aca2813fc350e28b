#include "finding.h"

json_t *wb_finding_add(json_t *findings, const char *fault, bool certain)
{
	json_t *finding = json_pack("{ss sb s[] s[]}", "fault", fault, "certain", certain, "links",
				    "evidence");

	json_array_append_new(findings, finding);
	return finding;
}

json_t *wb_finding_of_node(json_t *findings, const char *fault, const char *node,
			   const char *summary, ...)
{
	json_t *finding = wb_finding_add(findings, fault, true);
	va_list args;

	json_object_set_new(finding, "node", json_string(node));
	va_start(args, summary);
	json_object_set_new(finding, "summary", json_vsprintf(summary, args));
	va_end(args);
	return finding;
}

void wb_finding_summarize(json_t *finding, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	json_object_set_new(finding, "summary", json_vsprintf(format, args));
	va_end(args);
}

void wb_finding_explain(json_t *finding, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	json_array_append_new(json_object_get(finding, "evidence"), json_vsprintf(format, args));
	va_end(args);
}
