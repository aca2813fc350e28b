/* Collects the metrics. Their names and labels are part of the interface. */
#pragma once

/* The metrics of all that runs in the run directory, for the caller to free. */
char *wb_metrics_text(void);
