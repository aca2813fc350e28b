/*
 * A finding is one thing that `doctor` reports. It travels through etcd and ends in `--json`:
 *
 *   {"fault": WORD, "certain": BOOL, "links": ["A:B"], "evidence": [TEXT],
 *    "switch"?, "node"?, "summary"?: its headline}
 *
 * One that is not certain means one of its links, or its switch. One that is not about a link has
 * none, and needs a summary.
 */
#pragma once

#include <stdbool.h>

#include <jansson.h>

/* These two append a finding to the array, and return it. */
json_t *wb_finding_add(json_t *findings, const char *fault, bool certain);
__attribute__((format(printf, 4, 5))) json_t *
wb_finding_of_node(json_t *findings, const char *fault, const char *node, const char *summary, ...);

__attribute__((format(printf, 2, 3))) void wb_finding_summarize(json_t *finding, const char *format,
								...);
/* Adds a line of evidence. */
__attribute__((format(printf, 2, 3))) void wb_finding_explain(json_t *finding, const char *format,
							      ...);
