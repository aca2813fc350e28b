#include "warn.h"

void wb_print_warning(const struct wb_instance *instance, const char *text)
{
	fprintf(stderr, "waybill: %s: %s\n", wb_instance_title(instance), text);
}
