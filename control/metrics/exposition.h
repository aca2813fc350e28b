/* A page of samples in Prometheus's text format. */
#pragma once

#include <waybill/intern.h>
#include <waybill/memory.h>

/* The strings must outlive the page. */
struct wb_metric {
	const char *name; /* after "waybill_"; a counter's ends in "_total" */
	const char *help;
};

/* A zeroed page is empty. */
struct wb_page {
	WB_LIST(struct wb_metric_family) families; /* in order of their first sample */
	struct wb_intern index;                    /* by name */
};

/* Label names and values in turn. The values may be any UTF-8. */
#define WB_LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Samples with the same labels add up. */
void wb_sample(struct wb_page *page, const struct wb_metric *metric, const char *const *labels,
	       double value);
/* Frees the page, and returns its text for the caller to free. */
char *wb_page_finish(struct wb_page *page);
