#include "dcqcn.h"

#include <waybill/memory.h>

#define GAIN (1.0 / 256)
#define PERIOD (55 * WB_MICROSECOND) /* of both timers: alpha's decay, and the rate's increase */
#define BYTE_PERIOD 10000000
#define FAST_STEPS 5
#define ADDITIVE 0.001 /* of the line rate; it is the least rate too */
#define HYPER 0.01

static void increase(struct wb_dcqcn *dcqcn)
{
	unsigned fewer = WB_MIN(dcqcn->timer_count, dcqcn->byte_count);

	if (fewer > FAST_STEPS)
		dcqcn->target += HYPER * dcqcn->line * (fewer - FAST_STEPS);
	else if (WB_MAX(dcqcn->timer_count, dcqcn->byte_count) > FAST_STEPS)
		dcqcn->target += ADDITIVE * dcqcn->line;
	dcqcn->target = WB_MIN(dcqcn->target, dcqcn->line);
	dcqcn->rate = (dcqcn->rate + dcqcn->target) / 2;
}

static void catch_up(struct wb_dcqcn *dcqcn, uint64_t now)
{
	for (; dcqcn->timer && dcqcn->timer <= now; dcqcn->timer += PERIOD) {
		dcqcn->alpha *= 1 - GAIN;
		dcqcn->timer_count++;
		increase(dcqcn);
	}
}

void wb_dcqcn_notify(struct wb_dcqcn *dcqcn, uint64_t now)
{
	catch_up(dcqcn, now);
	*dcqcn = (struct wb_dcqcn){
		dcqcn->line, WB_MAX(dcqcn->rate * (1 - dcqcn->alpha / 2), ADDITIVE * dcqcn->line),
		dcqcn->rate, (1 - GAIN) * dcqcn->alpha + GAIN, now + PERIOD};
}

double wb_dcqcn_send(struct wb_dcqcn *dcqcn, uint64_t now, uint32_t bytes)
{
	catch_up(dcqcn, now);
	dcqcn->bytes += bytes;
	if (dcqcn->bytes >= BYTE_PERIOD) {
		dcqcn->bytes = 0;
		dcqcn->byte_count++;
		increase(dcqcn);
	}
	return dcqcn->rate;
}
