#include <waybill/clock.h>

#include <string.h>

#include <waybill/memory.h>

bool wb_time_parse(const char *text, uint64_t *time)
{
	static const struct {
		const char *name;
		uint64_t length;
	} units[] = {{"us", WB_MICROSECOND}, {"\u00b5s", WB_MICROSECOND},
		     {"ms", WB_MILLISECOND}, {"s", WB_SECOND},
		     {"", WB_SECOND},        {"m", 60 * WB_SECOND},
		     {"h", 3600 * WB_SECOND}};
	char *unit;
	double amount = strtod(text, &unit);

	for (size_t i = 0; amount > 0 && i < WB_COUNT(units); i++) {
		double length = amount * (double)units[i].length;

		if (strcmp(unit + (*unit == ' '), units[i].name) == 0 && length < 1e18) {
			*time = (uint64_t)(length + 0.25);
			return true;
		}
	}
	return false;
}
