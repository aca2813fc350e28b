#include "timer.h"

#include <stddef.h>

static bool is_before(struct wb_deadline a, struct wb_deadline b)
{
	return a.time != b.time ? a.time < b.time : a.serial < b.serial;
}

static void point(struct wb_timer **link, struct wb_timer *timer)
{
	*link = timer;
	if (timer)
		timer->link = link;
}

/* Joins two heaps. The root's sibling and link are left for the caller to set. */
static struct wb_timer *meld(struct wb_timer *a, struct wb_timer *b)
{
	struct wb_timer *root, *other;

	if (!a || !b)
		return a ? a : b;
	root = is_before(a->deadline, b->deadline) ? a : b;
	other = root == a ? b : a;
	point(&other->sibling, root->child);
	point(&root->child, other);
	return root;
}

/* The two-pass merge of Fredman and others (1986): in pairs from the left, then from the right. */
static struct wb_timer *merge_siblings(struct wb_timer *first)
{
	struct wb_timer *pairs = NULL, *root = NULL;

	while (first) {
		struct wb_timer *second = first->sibling, *rest = second ? second->sibling : NULL;
		struct wb_timer *pair = meld(first, second);

		pair->sibling = pairs;
		pairs = pair;
		first = rest;
	}
	while (pairs) {
		struct wb_timer *rest = pairs->sibling;

		root = meld(root, pairs);
		pairs = rest;
	}
	return root;
}

/* Its children, merged, take its place: none of them comes before its parent. */
void wb_timer_cancel(struct wb_timer *timer)
{
	struct wb_timer *heir;

	if (!timer->link)
		return;
	heir = merge_siblings(timer->child);
	if (heir)
		point(&heir->sibling, timer->sibling);
	point(timer->link, heir ? heir : timer->sibling);
	timer->link = NULL;
}

void wb_timer_arm(struct wb_timers *timers, struct wb_timer *timer, struct wb_deadline deadline)
{
	wb_timer_cancel(timer);
	timer->deadline = deadline;
	timer->child = NULL;
	point(&timers->first, meld(timers->first, timer));
	timers->first->sibling = NULL;
}
