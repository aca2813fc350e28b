#include "mtu.h"

#define BASE_SIZE \
	448     /* is taken to pass: a small probe behind the longest SRH is nearly as large */
#define ALARM 4 /* losses in a row of a size that used to pass, which start a search */
/* Likewise of one byte more than the result, which end it. Chance loss rarely feigns both. */
#define CERTAINTY 8

enum phase {
	IDLE,
	CONFIRM, /* the size that passed last time */
	BISECT,
	RAISE, /* one byte more than `low` */
};

static void enter(struct wb_mtu_search *search, enum phase phase)
{
	search->phase = phase;
	search->misses = 0;
}

bool wb_mtu_is_idle(const struct wb_mtu_search *search)
{
	return search->phase == IDLE;
}

void wb_mtu_check(struct wb_mtu_search *search)
{
	if (search->phase == IDLE)
		enter(search, CONFIRM);
}

uint16_t wb_mtu_next_probe(struct wb_mtu_search *search, uint32_t round, uint16_t full)
{
	uint32_t size = search->limit ? search->limit : full;

	if (search->phase == IDLE || search->size)
		return 0;
	if (search->phase == RAISE)
		size = search->low + 1;
	else if (search->phase == BISECT)
		size = search->high ? (search->low + search->high) / 2 : full;
	search->round = round;
	search->size = (uint16_t)RTE_MIN(size, (uint32_t)full);
	return search->size;
}

static void narrow(struct wb_mtu_search *search)
{
	enter(search, search->high == search->low + 1 ? RAISE : BISECT);
}

static void note_pass(struct wb_mtu_search *search, uint16_t size, uint16_t full)
{
	search->low = size;
	if (size >= full) {
		search->high = 0;
		WB_WRITE(search->limit, 0);
		enter(search, IDLE);
	} else if (search->phase == CONFIRM && search->limit) {
		/* A limit that has been proved once needs only one more loss. */
		enter(search, RAISE);
		search->misses = CERTAINTY - 1;
	} else {
		/* The path has been mended, or a probe was lost by chance. */
		if (size >= search->high)
			search->high = 0;
		narrow(search);
	}
}

static bool note_loss(struct wb_mtu_search *search, uint16_t size)
{
	if (search->phase == BISECT) {
		search->high = RTE_MAX(size, (uint16_t)(search->low + 1));
		narrow(search);
	} else if (search->phase == RAISE && ++search->misses == CERTAINTY) {
		WB_WRITE(search->limit, search->low);
		enter(search, IDLE);
	} else if (search->phase == CONFIRM && ++search->misses == ALARM) {
		search->low = BASE_SIZE;
		search->high = RTE_MAX(size, (uint16_t)(BASE_SIZE + 1));
		narrow(search);
		return true;
	}
	return false;
}

bool wb_mtu_update(struct wb_path_health *path, uint16_t full)
{
	struct wb_mtu_search *search = &path->mtu;
	uint32_t answered = __atomic_load_n(&path->answered, __ATOMIC_ACQUIRE);
	bool passed = WB_READ(search->passed) == search->round;
	uint16_t size = search->size;

	if (!size || (!passed && (int32_t)(answered - search->round) < 0))
		return false;
	search->size = 0;
	if (passed)
		note_pass(search, size, full);
	return !passed && note_loss(search, size);
}
