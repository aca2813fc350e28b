/*
 * Which path a sequence's next packet takes: round robin over the good ones, from a random start in
 * each round, so that no pattern in the packets' sizes falls on the same paths.
 */
#pragma once

#include "dataplane/path/health.h"
#include "sequence.h"

#define WB_SPRAYED_PATHS 256u /* of more, a sequence takes so many consecutive EVs */
#define WB_ANY_EV UINT32_MAX

struct wb_sprayed_path {
	uint64_t left_until; /* after a loss */
	uint32_t acked;      /* the latest number that is known to have arrived by it */
	uint8_t failures;    /* lately */
	uint8_t skips;       /* turns that it is to miss, for its marks */
	bool was_bad;        /* at the last refresh: by its probes, drained, or without carrier */
};

struct wb_spray {
	uint32_t total;        /* paths of the destination */
	uint32_t first, count; /* the EVs in use */
	/* Short packets go round by themselves, so that bytes are spread. */
	struct wb_turn {
		uint32_t ev, left;
	} turns[2];
	bool is_calm;        /* as of wb_spray_review(): no path is marked, left or bad */
	uint32_t skips;      /* of all paths */
	uint64_t left_until; /* the latest of all paths */
	uint32_t heard;      /* wb_ev_bit() of the paths that have delivered since they were left */
	uint64_t random;
	uint64_t all_lossy_until; /* no path is left before then */

	struct wb_session *session; /* of probes; NULL if there is none */
	uint64_t session_key, refresh_due;

	struct wb_sprayed_path paths[WB_SPRAYED_PATHS]; /* use wb_sprayed_path() */
};

WB_INLINE struct wb_sprayed_path *wb_sprayed_path(struct wb_spray *spray, uint32_t ev)
{
	return &spray->paths[ev % WB_SPRAYED_PATHS];
}

/* Starts afresh on so many paths. No number from `next` on has been sent. */
void wb_spray_reset(struct wb_spray *spray, uint32_t paths, uint64_t seed, uint32_t next);
/* Keeps the destination's probe session alive, finds it, and notes which paths are bad. */
void wb_spray_refresh(struct wb_spray *spray, struct wb_burst *burst,
		      const struct wb_target *target, const struct wb_prefix *destination);

WB_INLINE void wb_spray_review(struct wb_spray *spray, uint64_t now)
{
	spray->is_calm = !spray->skips && spray->left_until <= now &&
			 !(spray->session && WB_READ(spray->session->bad_paths));
}

WB_INLINE uint32_t wb_spray_turn(struct wb_spray *spray, struct wb_turn *turn)
{
	if (unlikely(turn->left == 0)) {
		/* Knuth's linear congruential generator, whose high bits are good enough. */
		spray->random = spray->random * UINT64_C(6364136223846793005) + 1;
		*turn = (struct wb_turn){spray->first + wb_spread(spray->random, spray->count),
					 spray->count};
	}
	turn->left--;
	turn->ev = turn->ev + 1 < spray->first + spray->count ? turn->ev + 1 : spray->first;
	return turn->ev;
}

/* Goes on from `ev`, the path whose turn it is, to the best one that is not `other_than`. */
uint32_t wb_spray_search(struct wb_spray *spray, const struct wb_burst *burst,
			 const struct wb_path *paths, struct wb_turn *turn, uint32_t other_than,
			 bool heeds_marks);

/*
 * For what a sequence sends of its own accord. That ignores marks: they show that a path delivers,
 * and a dead one has none. `paths` are the destination's.
 */
static inline uint32_t wb_spray_next(struct wb_spray *spray, const struct wb_burst *burst,
				     const struct wb_path *paths, bool is_short,
				     uint32_t other_than)
{
	wb_spray_turn(spray, &spray->turns[is_short]);
	return wb_spray_search(spray, burst, paths, &spray->turns[is_short], other_than, false);
}

void wb_spray_note_mark(struct wb_spray *spray, uint32_t ev);
/*
 * After a loss, leaves the path for long enough that probes can judge it. False if the paths share
 * the cause, so that it stays. `timeout` is the sequence's.
 */
bool wb_spray_leave(struct wb_spray *spray, const struct wb_burst *burst, uint32_t ev,
		    uint64_t timeout);
/* For a packet that was only late: takes back the paths left since then, unless they are silent. */
void wb_spray_undo(struct wb_spray *spray, const struct wb_burst *burst, uint64_t since);
/* How many paths are avoided after a loss, and how many are neither that nor bad. Any thread. */
uint32_t wb_spray_avoided(const struct wb_spray *spray, uint64_t now);
uint32_t wb_spray_in_use(const struct wb_spray *spray, uint64_t now);
