/* Swaps table generations under the workers. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <waybill/clock.h>
#include <waybill/undo.h>

#include "link.h"
#include "poller.h"
#include "revive.h"
#include "state.h"

/* A sleeping worker is offline, and a busy one reports after each turn. Wait without spinning. */
void wb_live_synchronize(struct wb_live *live)
{
	uint64_t token = rte_rcu_qsbr_start(live->rcu);

	while (!rte_rcu_qsbr_check(live->rcu, token, false))
		wb_sleep(20 * WB_MICROSECOND);
}

static void close_unused_devices(struct wb_live *live)
{
	const struct wb_world *world = live->world;

	for (size_t number = 0; number < live->devices.open.count; number++)
		if (!world || number >= world->by_device.count || !world->by_device.at[number])
			wb_devices_close(&live->devices, number);
}

bool wb_live_install(struct wb_live *live, struct wb_world *world, struct wb_error *err)
{
	struct wb_world *old = live->world;
	bool ready = wb_queues_attach(&live->queues, world, live->options.workers, err) &&
		     wb_world_connect(world, &live->devices, err);

	if (ready && old)
		wb_world_inherit(world, old);
	for (size_t i = 0; ready && i < world->links.count; i++)
		wb_link_update(&world->links.at[i], live->faults);
	ready = ready && wb_world_mirror(world, &live->prober->health, err) &&
		wb_state_attach(live, world, old, err);
	if (ready) {
		world->serial = ++live->installs;
		__atomic_store_n(&live->world, world, __ATOMIC_RELEASE);
		/* It may be asleep until a time that the old settings gave its queues. */
		wb_poller_wake(live->pollers[0]);
		wb_live_synchronize(live);
		wb_state_retire(live, world, old);
	}
	wb_world_free(ready ? old : world);
	close_unused_devices(live);
	return ready;
}

/* What tells one table file from another. Inodes and times alone repeat too soon. */
static uint64_t stamp_of(const char *path)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct {
		struct wb_image header;
		struct timespec changed;
		off_t size;
	} stamp = {0};
	struct stat status;

	if (fd >= 0 && fstat(fd, &status) == 0 &&
	    read(fd, &stamp.header, sizeof(stamp.header)) >= 0) {
		stamp.changed = status.st_ctim;
		stamp.size = status.st_size;
	}
	if (fd >= 0)
		close(fd);
	return wb_hash_bytes(&stamp, sizeof(stamp), 0);
}

struct wb_world *wb_live_read(struct wb_live *live, bool *changed, struct wb_error *err)
{
	char *path = wb_published_path(live->options.dir, "table");
	uint64_t stamp = stamp_of(path);
	struct wb_world *world = stamp != live->tried ? wb_world_load(path, err) : NULL;

	*changed = stamp != live->tried;
	live->tried = stamp;
	free(path);
	return world;
}

bool wb_live_reload(struct wb_live *live, struct wb_error *err)
{
	bool changed;
	struct wb_world *world = wb_live_read(live, &changed, err);

	if (changed)
		live->refused = !world || !wb_live_install(live, world, err);
	if (changed && live->refused) {
		live->refusal = *err;
		live->refusals++;
		wb_log("refused a table, and kept generation %" PRIu64 ": %s",
		       live->world->generation, err->text);
		wb_state_refresh(live);
	} else if (changed) {
		wb_log("generation %" PRIu64 " is in use", live->world->generation);
	}
	wb_revive_daemon(live);
	*err = live->refusal;
	return !live->refused;
}
