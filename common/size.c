#include <waybill/size.h>

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <waybill/image.h>
#include <waybill/memory.h>

bool wb_size_parse(const char *text, uint64_t *bytes)
{
	static const char units[] = "KMGT";
	size_t digits = strspn(text, "0123456789.");
	const char *rest = text + digits + (text[digits] == ' ');
	const char *unit = *rest ? strchr(units, toupper((unsigned char)*rest)) : NULL;
	char *end;
	double amount = strtod(text, &end);

	rest += unit != NULL;
	if (!digits || end != text + digits ||
	    !(!*rest || strcmp(rest, "B") == 0 ||
	      (unit && (strcasecmp(rest, "iB") == 0 || strcmp(rest, "i") == 0))))
		return false;
	for (const char *at = units; unit && at <= unit; at++)
		amount *= *rest == 'B' ? 1000 : 1024;
	if (amount >= 0x1p62)
		return false;
	*bytes = (uint64_t)(amount + 0.5);
	return unit || (double)*bytes == amount;
}

bool wb_speed_parse(const char *text, uint64_t *bits_per_second)
{
	static const char units[] = "MGT";
	static const char *const endings[] = {"", "b", "bE", "bps", "b/s", "bit", "bit/s"};
	static const double scales[] = {1e6, 1e9, 1e12};
	char *end;
	double bits = strtod(text, &end);
	const char *unit;

	end += *end == ' ';
	unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
	bits *= unit ? scales[unit - units] : 0;
	for (size_t i = 0; unit && bits >= (double)WB_MIN_SPEED && bits <= (double)WB_MAX_SPEED &&
			   i < WB_COUNT(endings);
	     i++) {
		if (strcmp(end + 1, endings[i]) == 0) {
			*bits_per_second = (uint64_t)(bits + 0.5);
			return true;
		}
	}
	return false;
}

bool wb_share_parse(const char *text, double *share)
{
	char *end;
	double percent = strtod(text, &end);

	*share = *end || percent >= 1 ? percent / 100 : percent;
	return end > text && percent >= 0 && percent <= 100 && (!*end || strcmp(end, "%") == 0);
}
