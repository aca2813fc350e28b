#include <waybill/size.h>

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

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
