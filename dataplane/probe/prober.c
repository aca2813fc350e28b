#include "prober.h"

#include "dataplane/base/pages.h"
#include "round.h"

#define NONE UINT32_MAX

struct wb_prober *wb_prober_new(const uint64_t secret[2])
{
	struct wb_prober *prober = wb_pages_sparse(sizeof(*prober));

	if (prober) {
		memcpy(prober->health.secret, secret, sizeof(prober->health.secret));
		memset(prober->freed, 0xff, sizeof(prober->freed));
	}
	return prober;
}

struct wb_bearings wb_bearings_of(const struct wb_table *table, const struct wb_subject *subject)
{
	const struct wb_image *header = table->image.header;
	const struct wb_path_set *set;
	struct wb_match match;

	if (!header->probing.interval || (wb_is_loop(subject) && !header->loops.count))
		return (struct wb_bearings){0};
	if (wb_is_loop(subject))
		return (struct wb_bearings){wb_hash_pair(table->name_hash, header->loops.count) |
						    UINT64_C(1) << 63,
					    header->loops, .all_in_use = true};
	match = wb_table_match(table, subject->destination.ip, subject->destination.family);
	if (match.kind != WB_MATCH_POLICY)
		return (struct wb_bearings){0};
	set = &table->image.sets.at[match.index];
	return (struct wb_bearings){wb_watch_key(table, match.target), set->paths, match.target,
				    wb_all_are_probed(set),
				    match.length == wb_family_bits(subject->destination.family)};
}

/* A freed span holds the start of the next in its first path. */
static uint32_t take_span(struct wb_prober *prober, uint32_t count)
{
	uint32_t *freed = &prober->freed[rte_log2_u32(count)], first = *freed;

	if (first != NONE) {
		*freed = prober->health.paths[first].since;
	} else if (prober->unused + rte_align32pow2(count) <= WB_WATCHED_PATHS) {
		first = prober->unused;
		prober->unused += rte_align32pow2(count);
	}
	return first;
}

static void end_watch(struct wb_prober *prober, struct wb_watch *watch)
{
	uint32_t *freed = &prober->freed[rte_log2_u32(watch->paths.count)];

	WB_WRITE(watch->key, 0);
	prober->health.paths[watch->paths.first].since = *freed;
	*freed = watch->paths.first;
	WB_WRITE(prober->health.is_full, false);
}

/* Finds or makes the watch. NULL if there are no such paths, or no room. */
static struct wb_watch *watch_for(struct wb_prober *prober, const struct wb_table *table,
				  const struct wb_subject *subject, uint64_t now)
{
	struct wb_bearings bearings = wb_bearings_of(table, subject);
	struct wb_health *health = &prober->health;
	struct wb_watch *watch = bearings.key ? wb_watch_find(health, bearings.key) : NULL;
	uint32_t first;

	if (watch || !bearings.key)
		return watch;
	for (unsigned i = WB_WATCH_REACH; i-- > 0;)
		if (!health->watches[(bearings.key + i) % WB_WATCH_SLOTS].key)
			watch = &health->watches[(bearings.key + i) % WB_WATCH_SLOTS];
	first = watch ? take_span(prober, bearings.paths.count) : NONE;
	WB_WRITE(health->is_full, first == NONE);
	if (first == NONE) {
		WB_WRITE(health->refused_at, now);
		return NULL;
	}
	for (uint32_t ev = 0; ev < bearings.paths.count; ev++)
		health->paths[first + ev] = (struct wb_path_health){
			.best_rtt = UINT64_MAX, .answered_at = now, .rtt = UINT64_MAX};
	*watch = (struct wb_watch){.paths = {first, bearings.paths.count},
				   .seen = now,
				   .born = now,
				   .round = 1,
				   .subject = *subject,
				   .cursor = bearings.paths.count,
				   .due = now,
				   .checked = now,
				   .judged = now};
	__atomic_store_n(&watch->key, bearings.key, __ATOMIC_RELEASE);
	prober->active[prober->count++] = (uint32_t)(watch - health->watches);
	prober->due = now;
	/* Queue pairs that came before the watch have not said which paths they use. */
	if (bearings.target)
		wb_target_attend(bearings.target, true);
	return watch;
}

void wb_prober_adopt(struct wb_prober *prober, const struct wb_station *station, uint64_t now)
{
	watch_for(prober, station->table, &(struct wb_subject){station->table->name_hash}, now);
	prober->due = now;
}

void wb_prober_note_use(struct wb_prober *prober, const struct wb_table *table,
			struct wb_prefix destination, uint32_t ev, uint64_t now)
{
	struct wb_watch *watch =
		watch_for(prober, table, &(struct wb_subject){table->name_hash, destination}, now);

	if (watch && ev < watch->paths.count) {
		WB_WRITE(watch->seen, now);
		WB_WRITE(wb_watch_path(&prober->health, watch, ev)->used, now);
	}
}

static void open_window(struct wb_prober *prober, struct wb_watch *watch,
			const struct wb_mail *mail, uint64_t now)
{
	WB_WRITE(watch->window.count, 0);
	for (uint32_t ev = 0; ev < watch->paths.count; ev++)
		wb_watch_path(&prober->health, watch, ev)->tally =
			(struct wb_tally){.rtt_min = UINT64_MAX};
	WB_WRITE(watch->window.first, watch->round + 1);
	WB_WRITE(watch->window.count, mail->rounds);
	WB_WRITE(watch->is_measuring, true);
	watch->mtu_asked = watch->round + 1;
	__atomic_store_n(&watch->exam, mail->exam, __ATOMIC_RELEASE);
	watch->due = wb_is_loop(&watch->subject) ? now : watch->due;
}

static void read_mail(struct wb_prober *prober, wb_station_finder *find, void *context,
		      uint64_t now)
{
	if (!__atomic_exchange_n(&prober->health.has_mail, false, __ATOMIC_ACQUIRE))
		return;
	for (struct wb_mail *mail = prober->health.mail; mail < prober->health.mail + WB_MAILBOXES;
	     mail++) {
		const struct wb_station *station;
		struct wb_watch *watch;

		if (__atomic_load_n(&mail->state, __ATOMIC_ACQUIRE) != WB_MAIL_READY)
			continue;
		station = find(context, mail->subject.node);
		watch = station ? watch_for(prober, station->table, &mail->subject, now) : NULL;
		if (watch && mail->rounds)
			open_window(prober, watch, mail, now);
		__atomic_store_n(&mail->state, WB_MAIL_EMPTY, __ATOMIC_RELEASE);
	}
}

void wb_prober_run(struct wb_prober *prober, struct wb_worker *worker, wb_station_finder *find,
		   void *context)
{
	uint64_t now = worker->burst->now;
	uint32_t kept = 0;

	read_mail(prober, find, context, now);
	prober->due = UINT64_MAX;
	/* Who goes first changes, for when the rate does not stretch to all. */
	prober->turn = (uint32_t)wb_hash_pair(prober->turn, now);
	for (uint32_t i = 0; i < prober->count; i++) {
		struct wb_watch *watch =
			&prober->health.watches[prober->active[((uint64_t)prober->turn + i) %
							       prober->count]];
		struct wb_visit visit = {
			prober, watch,
			now >= watch->due ? find(context, watch->subject.node) : NULL, .now = now};

		if (visit.station)
			visit.bearings = wb_bearings_of(visit.station->table, &watch->subject);
		if (now < watch->due || (visit.station && wb_visit_watch(&visit, worker))) {
			prober->due = RTE_MIN(prober->due, watch->due);
			continue;
		}
		if (visit.bearings.target)
			wb_target_attend(visit.bearings.target, true);
		end_watch(prober, watch);
	}
	for (uint32_t i = 0; i < prober->count; i++)
		if (prober->health.watches[prober->active[i]].key)
			prober->active[kept++] = prober->active[i];
	prober->count = kept;
}
