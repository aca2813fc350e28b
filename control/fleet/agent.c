#include "agent.h"

#include <stdatomic.h>

#include <waybill/clock.h>
#include <waybill/log.h>

#include "control/instance/isolated_thread.h"
#include "control/instance/status.h"
#include "heartbeat.h"
#include "responder.h"

#define TICK_MILLISECONDS 100
#define MIN_RETRY_DELAY (500 * WB_MILLISECOND)
#define MAX_RETRY_DELAY (4 * WB_SECOND)

struct wb_agent {
	char node[WB_NAME_SIZE];
	char *id; /* NODE@MACHINE */
	pthread_t thread;
	atomic_bool is_stopping, wants_refresh;

	struct wb_etcd *etcd;
	struct wb_error etcd_error; /* empty while etcd answers */
	struct wb_desired_state desired;

	struct wb_reconciler reconciler;
	struct wb_heartbeat heartbeat;
	struct wb_responder responder;
};

static bool tick(struct wb_agent *agent, struct wb_error *err)
{
	if (wb_reconcile(&agent->reconciler, wb_desired_for(&agent->desired, agent->node)))
		agent->heartbeat.next_beat = 0;
	if (!wb_heartbeat_poll(&agent->heartbeat, agent->etcd, &agent->reconciler, err) ||
	    !wb_responder_poll(&agent->responder, agent->etcd, &agent->desired, err))
		return false;
	if (agent->etcd_error.text[0])
		wb_log("etcd answers again");
	agent->etcd_error = (struct wb_error){""};
	return true;
}

/* Reads the desired state, and works to it until the watch says that it may have changed. */
static bool list_and_watch(struct wb_agent *agent, struct wb_error *err)
{
	enum wb_watch_result watch = WB_WATCH_UNCHANGED;
	uint64_t began = wb_now();

	if (!wb_desired_read(agent->etcd, &agent->desired, err))
		return false;
	if (atomic_exchange(&agent->wants_refresh, false))
		wb_reconciler_reset(&agent->reconciler);
	while (watch == WB_WATCH_UNCHANGED && !agent->is_stopping && !agent->wants_refresh) {
		if (!tick(agent, err))
			return false;
		watch = wb_etcd_watch(agent->etcd, WB_KEY_DESIRED, agent->desired.kvs.revision,
				      TICK_MILLISECONDS);
	}
	if (watch == WB_WATCH_BROKEN) {
		/* etcd may have been restored from a backup, which has an old report. */
		agent->heartbeat.next_rewrite = 0;
		/* Where watches keep failing, this comes down to polling. */
		if (wb_now() < began + MIN_RETRY_DELAY)
			wb_sleep(MIN_RETRY_DELAY);
	}
	return true;
}

/*
 * Errors with the same remedy are logged once. The rest of a message varies with the etcd member
 * that was asked, and with how long that took.
 */
static const char *remedy_in(const struct wb_error *err)
{
	return strrchr(err->text, ';') ?: err->text;
}

static void run(void *context)
{
	struct wb_agent *agent = context;
	uint64_t delay = 0;
	struct wb_error err;

	while (!agent->is_stopping) {
		if (list_and_watch(agent, &err))
			continue;
		if (strcmp(remedy_in(&err), remedy_in(&agent->etcd_error)) != 0)
			wb_log("%s; trying again", err.text);
		delay = agent->etcd_error.text[0] ? WB_MIN(2 * delay, MAX_RETRY_DELAY)
						  : MIN_RETRY_DELAY;
		agent->etcd_error = err;
		agent->heartbeat.next_rewrite = 0;
		wb_reconciler_fall_back(&agent->reconciler);
		for (uint64_t end = wb_now() + delay; wb_now() < end && !agent->is_stopping;)
			wb_sleep(TICK_MILLISECONDS * WB_MILLISECOND);
	}
	if (!agent->etcd_error.text[0])
		wb_heartbeat_leave(&agent->heartbeat, agent->etcd);
	/* Its connections are in this thread's own descriptor table, so no other can close them. */
	wb_etcd_close(agent->etcd);
	agent->etcd = NULL;
}

static void free_agent(struct wb_agent *agent)
{
	wb_etcd_close(agent->etcd);
	wb_desired_free(&agent->desired);
	wb_reconciler_free(&agent->reconciler);
	wb_heartbeat_free(&agent->heartbeat);
	free(agent->id);
	free(agent);
}

struct wb_agent *wb_agent_new(const struct wb_etcd_access *access, const char *node,
			      const struct wb_source *bootstrap, struct wb_error *err)
{
	struct wb_agent *agent = wb_alloc(1, sizeof(*agent));

	snprintf(agent->node, sizeof(agent->node), "%s", node);
	agent->id = wb_format("%s@%s", node, wb_machine_name().s);
	agent->heartbeat = (struct wb_heartbeat){agent->node, agent->id};
	agent->responder = (struct wb_responder){agent->node, agent->id};
	agent->etcd = wb_etcd_open(access, err);
	if (agent->etcd && wb_reconciler_init(&agent->reconciler, agent->node, bootstrap, err))
		return agent;
	free_agent(agent);
	return NULL;
}

void wb_agent_start(struct wb_agent *agent)
{
	agent->thread = wb_isolated_thread("fleet", run, agent);
}

void wb_agent_refresh(struct wb_agent *agent)
{
	agent->wants_refresh = true;
}

void wb_agent_stop(struct wb_agent *agent)
{
	const struct timespec deadline = wb_timespec(wb_clock(CLOCK_REALTIME) + 2 * WB_SECOND);

	if (!agent)
		return;
	agent->is_stopping = true;
	/* A thread that is still at work keeps what it uses, until the process ends. */
	if ((!agent->thread || pthread_timedjoin_np(agent->thread, NULL, &deadline) == 0) &&
	    wb_responder_stop(&agent->responder))
		free_agent(agent);
}
